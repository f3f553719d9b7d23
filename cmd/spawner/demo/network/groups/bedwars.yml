id: bedwars
type: minigame
variants: [{id: bedwars-islands, weight: 2}, {id: bedwars-canyon}]
capacity: {minimum_instances: 0, maximum_instances: 6, minimum_warm_instances: 1, maximum_warm_instances: 2}
matchmaking:
  minimum_players: 8
  maximum_players: 12
  team_count: 4
  team_size: 3
  team_balance: {minimum_players_per_team: 2, maximum_team_spread: 1}
timeouts: {drain: 1m}
