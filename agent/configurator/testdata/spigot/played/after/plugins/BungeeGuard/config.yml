allowed-tokens:
  - '0123456789e12345'

# What strangers read.
invalid-token-kick-message: "&cUse the proxy."
