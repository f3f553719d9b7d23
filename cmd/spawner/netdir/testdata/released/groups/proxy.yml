id: proxy
type: proxy
variants: [{id: velocity}]
scaling: {mode: SERVER, min_servers: 1, max_servers: 1}
