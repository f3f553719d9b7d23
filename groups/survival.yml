# yaml-language-server: $schema=../schemas/group.schema.json
# A persistent server: there is only one, and its world is kept.
id: survival
type: persistent
open: true # players get there with /play survival

variants:
  - id: survival

routing:
  maximum_players_per_instance: 10
