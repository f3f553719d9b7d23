id: lobby
type: hub
variants: [{id: lobby}]
capacity: {minimum_instances: 1, maximum_instances: 4, minimum_warm_instances: 1, maximum_warm_instances: 4}
routing: {target_players_per_instance: 20, maximum_players_per_instance: 100}
timeouts: {drain: 1m}
