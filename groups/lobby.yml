# yaml-language-server: $schema=../schemas/group.schema.json
# A hub: shared servers where players arrive, and return to after a match.
id: lobby
type: hub

variants:
  - id: lobby

capacity:
  minimum_instances: 1
  maximum_instances: 4
  minimum_warm_instances: 1
  maximum_warm_instances: 4

routing:
  target_players_per_instance: 60 # above this average, another hub starts
  maximum_players_per_instance: 100

timeouts:
  startup: 5m # a host's first start downloads Minecraft, and Paper has little CPU
