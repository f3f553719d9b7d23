id: lobby
type: hub
variants: [{id: own-jar}, {id: image}]
scaling: {mode: SLOTS, min_servers: 1, max_servers: 2}
