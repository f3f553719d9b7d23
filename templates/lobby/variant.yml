# yaml-language-server: $schema=../../schemas/variant.schema.json
# The lobby is a flat lawn, until you put a world of your own in world/, beside this file.
id: lobby
revision: 1 # raise it when this layer or a parent changes
parents: [paper]
