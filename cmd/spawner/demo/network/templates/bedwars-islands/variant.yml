id: bedwars-islands
parents: [stand-in]
environment: {SPAWNER_GAME_LENGTH: 9s}
