# yaml-language-server: $schema=../../schemas/variant.schema.json
# The parent of the lobby, the duel and survival. Plugins that all of them need
# go in plugins/, beside this file, as spawner-paper.jar does.
id: paper

software:
  name: paper
  minecraft: "26.3" # Java follows this

# These fit a machine with 2 cores and 4 GB. Raise them if yours has more.
docker:
  memory: 1G # Java's heap follows this
  cpu: 0.4

environment:
  # Servers start only if this is "TRUE", which says that you accept
  # https://aka.ms/MinecraftEULA
  EULA: "FALSE"
