# yaml-language-server: $schema=../../schemas/variant.schema.json
# The lobby is a flat lawn, until you put a world of your own in world/, beside this file.
id: lobby
parents: [paper]
