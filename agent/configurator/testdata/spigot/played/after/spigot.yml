# Tuned for the lobby.
settings:
  bungeecord: true
  timeout-time: 60
