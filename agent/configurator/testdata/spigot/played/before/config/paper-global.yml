proxies:
  velocity:
    enabled: true
    online-mode: true
