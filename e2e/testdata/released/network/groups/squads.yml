id: squads
type: minigame
variants: [{id: shell}]
capacity: {minimum_instances: 0, maximum_instances: 2, minimum_warm_instances: 0, maximum_warm_instances: 0}
matchmaking: {minimum_players: 4, maximum_players: 4, team_count: 2, team_size: 2}
timeouts: {startup: 30m, transfer: 30m, player_stale: 30m, instance_acquisition: 30m, queue: 1m}
