id: lobby
revision: 1
parents: [stand-in]
