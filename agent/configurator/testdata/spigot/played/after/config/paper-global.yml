proxies:
  velocity:
    enabled: false
    online-mode: true
