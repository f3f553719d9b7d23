id: survival
parents: [stand-in]
