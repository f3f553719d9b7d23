settings:
  bungeecord: true
