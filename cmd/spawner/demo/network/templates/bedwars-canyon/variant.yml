id: bedwars-canyon
parents: [stand-in]
environment: {SPAWNER_GAME_LENGTH: 9s}
