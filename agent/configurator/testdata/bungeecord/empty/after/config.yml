ip_forward: true
listeners:
  - host: '10.0.0.5:20001'
    query_port: 20001
    max_players: 16
servers:
  lobby:
    address: '127.0.0.1:0'
