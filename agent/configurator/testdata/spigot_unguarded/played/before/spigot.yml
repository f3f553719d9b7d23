settings:
  bungeecord: false
