proxies:
  velocity:
    enabled: true
    online-mode: true
    secret: '0123456789e12345'
