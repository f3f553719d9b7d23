# yaml-language-server: $schema=../../schemas/variant.schema.json
# The game is last-standing.jar in plugins/. Its arena is a flat lawn, until you
# put one of your own in world/, beside this file.
id: duel
parents: [paper]
