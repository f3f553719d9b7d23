# yaml-language-server: $schema=../schemas/group.schema.json
# A minigame: each match gets a server of its own.
id: duel
type: minigame

variants:
  - id: duel

capacity:
  minimum_instances: 0
  maximum_instances: 10
  minimum_warm_instances: 1 # ready before anyone queues
  maximum_warm_instances: 2 # the pool floats up to this while players come

matchmaking:
  minimum_players: 2
  maximum_players: 2
  team_count: 2
  team_size: 1

timeouts:
  startup: 5m # a host's first start downloads Minecraft, and Paper has little CPU
