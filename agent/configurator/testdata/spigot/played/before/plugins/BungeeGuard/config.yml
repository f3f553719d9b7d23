allowed-tokens:
  - "an old proxy's"
  - "another"

# What strangers read.
invalid-token-kick-message: "&cUse the proxy."
