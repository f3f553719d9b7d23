# An offline network.
proxies:
    velocity: {online-mode: false, secret: 12345}
spark:
    enabled: no # too chatty
