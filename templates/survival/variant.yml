# yaml-language-server: $schema=../../schemas/variant.schema.json
# What a new survival world begins with. The world itself is kept on its host.
id: survival
parents: [paper]

docker: # enough for a few players
  memory: 1280M
  cpu: 0.5
