# An offline network.
proxies:
    velocity:
      online-mode: false
      secret: '0123456789e12345'
      enabled: true
spark:
    enabled: no # too chatty
