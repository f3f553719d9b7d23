name: spawner
version: "${project.version}"
description: Connects this proxy to Spawner
author: Spawner
main: spawner.bridge.bungeecord.SpawnerPlugin
