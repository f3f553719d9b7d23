id: lobby
parents: [stand-in]
