id: duel
parents: [stand-in]
environment: {SPAWNER_GAME_LENGTH: 6s}
