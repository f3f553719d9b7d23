# Tuned for the lobby.
settings:
  bungeecord: false
  timeout-time: 60
