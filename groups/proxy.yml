# yaml-language-server: $schema=../schemas/group.schema.json
# The proxy: the one port that players connect to.
id: proxy
type: proxy

variants:
  - id: velocity

public:
  port: 25565

capacity: # a host runs one at most, so raise these only with more hosts
  minimum_instances: 1
  maximum_instances: 1
  minimum_warm_instances: 1
  maximum_warm_instances: 1
