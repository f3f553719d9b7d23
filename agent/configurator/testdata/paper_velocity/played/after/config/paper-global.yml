# Copied from the old lobby. Keep the packet limits in step with the anti-cheat.

_version: 29
block-updates:
  disable-noteblock-updates: true # custom blocks
chunk-loading-basic:
  player-max-chunk-generate-rate: -1.0
  player-max-chunk-load-rate: 100.0
console:
  has-all-permissions: false
item-validation:
  book-size:
    page-max: 2560
    total-multiplier: 0.98
messages:
  kick:
    connection-throttle: Too fast! Wait a moment, then try again.
  no-permission: <red>That command is for staff. If you think that you should have
    it, ask in the help channel.
misc:
  compression-level: default
packet-limiter:
  all-packets:
    action: KICK
    interval: 7.0
    max-packet-rate: 500.0
  overrides:
    ServerboundPlaceRecipePacket:
      action: DROP
      interval: 4.0
proxies:
  bungee-cord:
    online-mode: true
  proxy-protocol: false
  velocity:
    enabled: true
    online-mode: true
    secret: '0123456789e12345'
unsupported-settings:
  allow-piston-duplication: false
