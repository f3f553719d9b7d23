# The network's front door.
online_mode: true
ip_forward: true
listeners:
  - query_port: 20001
    host: '10.0.0.5:20001'
    motd: '&1Welcome'
    max_players: 16
    priorities: [lobby]
  - host: 127.0.0.1:25578 # staff
servers:
  lobby:
    address: 10.0.0.6:20000
