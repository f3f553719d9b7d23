version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - forbidigo
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - lll
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - sloglint
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        # A folder imports only those below it: each rule lists what its folder may import of ours.
        api:
          list-mode: lax
          files: ["${base-path}/api/**", "!${base-path}/api/wire/**"]
          allow: [spawner/api, spawner/controller, spawner/projections, spawner/eventstore, spawner/groups, spawner/templates, spawner/internal, spawner/domain]
          deny: [{pkg: spawner/, desc: a folder imports only those below it}]
        controller:
          list-mode: lax
          files: ["${base-path}/controller/**"]
          allow: [spawner/controller, spawner/projections, spawner/eventstore, spawner/groups, spawner/templates, spawner/internal, spawner/api/wire, spawner/domain, spawner/migrations]
          deny: [{pkg: spawner/, desc: a folder imports only those below it}]
        projections:
          list-mode: lax
          files: ["${base-path}/projections/**"]
          allow: [spawner/projections, spawner/eventstore, spawner/internal, spawner/api/wire, spawner/domain]
          deny: [{pkg: spawner/, desc: a folder imports only those below it}]
        eventstore:
          list-mode: lax
          files: ["${base-path}/eventstore/**"]
          allow: [spawner/eventstore, spawner/internal, spawner/api/wire, spawner/domain]
          deny: [{pkg: spawner/, desc: a folder imports only those below it}]
        agent:
          list-mode: lax
          files: ["${base-path}/agent/**"]
          allow: [spawner/agent, spawner/internal, spawner/api/wire, spawner/domain]
          deny: [{pkg: spawner/, desc: "an agent has no database, and reaches the controller only through the bus"}]
        loaders:
          list-mode: lax
          files: ["${base-path}/groups/**", "${base-path}/templates/**"]
          allow: [spawner/groups, spawner/templates, spawner/internal, spawner/domain]
          deny: [{pkg: spawner/, desc: a folder imports only those below it}]
        internal:
          list-mode: lax
          files: ["${base-path}/internal/**"]
          allow: [spawner/internal, spawner/api/wire, spawner/domain, spawner/migrations]
          deny: [{pkg: spawner/, desc: internal/ holds only foundations}]
        wire:
          list-mode: lax
          files: ["${base-path}/api/wire/**"]
          allow: [spawner/domain]
          deny: [{pkg: spawner/, desc: api/wire holds only shapes}]
        domain:
          list-mode: lax
          files: ["${base-path}/domain/**", "${base-path}/migrations/**"]
          allow: [spawner/domain]
          deny: [{pkg: spawner/, desc: the domain depends on nothing else of ours}]
    errcheck:
      exclude-functions:
        - (github.com/jackc/pgx/v5.Tx).Rollback
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: rules are handed the time
        - pattern: ^rand\.(Int|Uint|Float|N$|Norm|Exp|Perm|Shuffle|Read|Seed|Text|Prime)
          pkg: ^(math/rand(/v2)?|crypto/rand)$
          msg: rules are handed their source of randomness
        - pattern: ^uuid\.New(String|Random|UUID|V6|V7)?$
          msg: rules are handed their source of IDs
    lll:
      line-length: 140
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: exported
          arguments: [disable-stuttering-check]
        - name: early-return
        - name: use-any
    testifylint:
      disable: [require-error, float-compare]
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [lll]
        source: '`json:"' # a struct tag cannot be broken
      - linters: [forbidigo]
        path-except: ^domain/
      - linters: [forbidigo, unparam]
        path: _test\.go$

formatters:
  enable: [gofumpt, goimports]
  settings:
    gofumpt:
      module-path: spawner
    goimports:
      local-prefixes: [spawner]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
