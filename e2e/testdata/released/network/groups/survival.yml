id: survival
type: persistent
host: home
variants: [{id: survival}]
timeouts: {startup: 30m, player_stale: 30m}
tags: [smp]
properties: {motd: Welcome}
