# yaml-language-server: $schema=../../schemas/variant.schema.json
# The proxy. Its plugins go in plugins/, beside this file, as spawner-velocity.jar does.
id: velocity

software:
  name: velocity

docker:
  memory: 448M # Java's heap follows this
  cpu: 0.3
