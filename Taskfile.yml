version: "3"

tasks:
  default:
    cmd: "{{.TASK_EXE}} --list"
    silent: true

  build:
    desc: Build bin/spawner and bin/plugins/ (task build -- binary)
    cmd: ./build {{.CLI_ARGS}}

  dist:
    desc: Build archives and their checksums in dist/ (task dist -- linux/arm64)
    cmd: .ci/dist {{.CLI_ARGS}}

  docs:
    desc: Rewrite the references, schemas and transcripts that tests compare with
    cmd: go test ./domain ./controller/audit ./cmd/spawner/cli ./cmd/spawner/netdir -run 'Current|Transcript|Sentence|Schemas' -update

  test:
    desc: Run the tests; those whose programs are missing skip (task test -- -race ./domain/...)
    cmd: go test {{.CLI_ARGS | default "./..."}}

  bridge:
    desc: Build and test the Java modules (task bridge -- -Pplugins)
    cmd: mvn -f bridge verify {{.CLI_ARGS}}

  lint:
    desc: Vet and lint all code, import rules included
    preconditions:
      - sh: command -v golangci-lint
        msg: golangci-lint v2 is not on PATH; .ci/run names the version that CI uses
    cmds:
      - go vet ./...
      - golangci-lint run ./...

  bench:
    desc: Run the benchmarks, one package at a time
    cmd: go test -p 1 -run '^$' -bench . -benchmem {{.CLI_ARGS | default "./..."}}

  faults:
    desc: Run the long form of the fault test (task faults -- -fault-seed 7)
    cmd: go test ./e2e -count=1 -timeout 1h -v -run TestNoFault -fault-rounds 10 {{.CLI_ARGS}}

  world-faults:
    desc: Run the long form of the worlds' fault test, as root (task world-faults -- -world-seed 7)
    cmd: go test ./e2e -count=1 -timeout 1h -v -run TestWorldsOutlast -world-rounds 200 {{.CLI_ARGS}}

  demo:
    desc: Play matches on a throwaway network (task demo -- --duration 30s)
    cmd: go run ./cmd/spawner demo {{.CLI_ARGS}}

  ci:
    desc: Run what CI runs; as root on Debian it installs what is missing
    cmd: .ci/run
