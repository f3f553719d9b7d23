id: duel
revision: 1
parents: [stand-in]
environment: {SPAWNER_GAME_LENGTH: 6s}
