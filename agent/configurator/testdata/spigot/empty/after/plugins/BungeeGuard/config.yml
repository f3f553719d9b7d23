allowed-tokens:
  - '0123456789e12345'
