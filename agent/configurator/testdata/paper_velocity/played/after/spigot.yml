# From when this ran behind BungeeCord.
settings:
  bungeecord: false
  timeout-time: 60
  restart-script: ./start.sh
messages:
  whitelist: You're not on the list!
commands:
  spam-exclusions:
  - /skill
world-settings:
  default:
    merge-radius:
      item: 2.5
config-version: 12
