id: bedwars-islands
revision: 1
parents: [stand-in]
environment: {SPAWNER_GAME_LENGTH: 9s}
