# The network's front door.
online_mode: true
ip_forward: false
listeners:
  - host: 0.0.0.0:25577
    motd: '&1Welcome'
    max_players: 1
    priorities: [lobby]
  - host: 127.0.0.1:25578 # staff
servers:
  lobby:
    address: 10.0.0.6:20000
