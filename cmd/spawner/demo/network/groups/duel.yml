id: duel
type: minigame
variants: [{id: duel}]
capacity: {minimum_instances: 0, maximum_instances: 8, minimum_warm_instances: 1, maximum_warm_instances: 4}
matchmaking:
  minimum_players: 2
  maximum_players: 2
  team_count: 2
  team_size: 1
  rating: {window: 150, widen_per_second: 100}
timeouts: {drain: 1m}
