id: bedwars-canyon
revision: 1
parents: [stand-in]
environment: {SPAWNER_GAME_LENGTH: 9s}
