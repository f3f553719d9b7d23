name: LastStanding
version: "${project.version}"
description: The last team alive wins
main: spawner.example.paper.LastStandingPlugin
api-version: "1.21"
depend: [Spawner]
commands:
  forfeit:
    description: Gives up the game
