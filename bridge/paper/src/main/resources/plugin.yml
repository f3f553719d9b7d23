name: Spawner
version: "${project.version}"
description: Connects this server to Spawner
main: spawner.bridge.paper.SpawnerPlugin
api-version: "1.21"
load: STARTUP
softdepend: [PlaceholderAPI]
commands:
  connect:
    description: Sends a player to a group or a server
    permission: spawner.lobby.use
  selector:
    description: Opens the menu of servers
    permission: spawner.lobby.use
permissions:
  spawner.lobby.use:
    description: Use /connect and /selector
    default: true
  spawner.lobby.others:
    description: Name another player in them
    default: op
