version: "2"

run:
  timeout: 10m
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck and unused
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - godox
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert

  settings:
    # The core is a state machine: messages and ticks go in, messages come out. That is what lets
    # the simulator run it from a seed, so it gets no I/O, no clock and no randomness of its own.
    depguard:
      rules:
        core:
          files:
            - "**/aoi/*.go"
            - "**/fixed/*.go"
            - "**/game/**"
            - "**/rng/*.go"
            - "**/sync/**"
            - "**/wire/*.go"
            - "**/internal/clients/*.go"
            - "**/internal/commands/*.go"
            - "**/internal/config/*.go"
            - "**/internal/delivery/*.go"
            - "**/internal/delta/*.go"
            - "**/internal/erasure/*.go"
            - "**/internal/feed/*.go"
            - "**/internal/journal/*.go"
            - "**/internal/judge/*.go"
            - "**/internal/limit/*.go"
            - "**/internal/pace/*.go"
            - "**/internal/passage/*.go"
            - "**/internal/protoscan/*.go"
            - "**/internal/schema/*.go"
            - "**/internal/playback/*.go"
            - "**/internal/recording/*.go"
            - "**/internal/referee/*.go"
            - "**/internal/room/*.go"
            - "**/internal/pairing/*.go"
            - "**/internal/places/*.go"
            - "**/internal/rating/*.go"
            - "**/internal/rules/*.go"
            - "**/internal/seats/*.go"
            - "**/internal/stream/*.go"
            - "**/internal/teams/*.go"
            - "**/internal/terms/*.go"
            - "**/internal/turncodec/*.go"
            - "**/internal/turnplay/*.go"
            - "**/internal/vitals/*.go"
            - "**/internal/worldplay/*.go"
            # The first declares what runs off the loop, and the second plays the shell that runs it.
            - "!**/game/lifecycle.go"
            - "!**/game/gametest/*.go"
            - "!$test"
          deny:
            - { pkg: github.com/heroiclabs, desc: only the shell knows Nakama }
            - { pkg: github.com/gorilla, desc: the core has no sockets }
            - { pkg: github.com/xtaci, desc: the core has no sockets }
            - { pkg: net, desc: the core has no sockets }
            - { pkg: os, desc: the core does no I/O }
            - { pkg: log, desc: the core does no I/O }
            - { pkg: syscall, desc: the core does no I/O }
            - { pkg: database, desc: the core does no I/O }
            - { pkg: github.com/jackc, desc: the core does no I/O }
            - { pkg: context, desc: the core never waits }
            - { pkg: golang.org/x/sync, desc: the core has no goroutines }
            - { pkg: crypto/rand, desc: the shell passes seeds in }
            - { pkg: github.com/douki/douki/match, desc: the shell depends on the core }
            - { pkg: github.com/douki/douki/client, desc: the client depends on the core }
            - { pkg: github.com/douki/douki/internal/store, desc: the core does no I/O }
            - { pkg: github.com/douki/douki/internal/datagram, desc: the core has no sockets }
            - { pkg: github.com/douki/douki/internal/udp, desc: the core has no sockets }
        no-turns:
          files: ["**/internal/room/*.go", "**/internal/worldplay/*.go", "**/internal/passage/*.go", "!$test"]
          deny:
            - { pkg: github.com/douki/douki/sync/lockstep, desc: turns belong to turnplay }
            - { pkg: github.com/douki/douki/internal/feed, desc: turns belong to turnplay }
            - { pkg: github.com/douki/douki/internal/judge, desc: turns belong to turnplay }
            - { pkg: github.com/douki/douki/internal/turncodec, desc: turns belong to turnplay }
        no-entities:
          files: ["**/internal/room/*.go", "**/internal/turnplay/*.go", "**/internal/passage/*.go", "!$test"]
          deny:
            - { pkg: github.com/douki/douki/sync/world, desc: entities belong to worldplay }
            - { pkg: github.com/douki/douki/aoi, desc: entities belong to worldplay }
        parts-of-a-room:
          files: ["**/internal/turnplay/*.go", "**/internal/worldplay/*.go", "**/internal/passage/*.go", "!$test"]
          deny:
            - { pkg: github.com/douki/douki/internal/turnplay, desc: only the room joins its parts }
            - { pkg: github.com/douki/douki/internal/worldplay, desc: only the room joins its parts }
            - { pkg: github.com/douki/douki/internal/passage, desc: only the room joins its parts }
        public-hooks:
          files: ["**/game/*.go", "!$test"]
          deny:
            - { pkg: github.com/douki/douki/internal, desc: a studio can read all that its rules are made of }
        # The rooms of the shell, and what each may not touch.
        adapter:
          files: ["**/match/*.go", "!$test"]
          deny:
            - { pkg: github.com/douki/douki/internal/room, desc: the adapter holds no state of a match }
            - { pkg: github.com/douki/douki/internal/journal, desc: the adapter holds no state of a match }
            - { pkg: github.com/douki/douki/internal/registry, desc: the adapter holds no state of a match }
            - { pkg: github.com/douki/douki/sync/world, desc: the adapter holds no state of a match }
            - { pkg: github.com/douki/douki/sync/lockstep, desc: the adapter holds no state of a match }
        outside-a-match:
          files: ["**/internal/api/*.go", "**/internal/cluster/*.go", "!$test"]
          deny:
            - { pkg: github.com/douki/douki/internal/room, desc: ask the match's host }
            - { pkg: github.com/douki/douki/internal/turnplay, desc: ask the match's host }
            - { pkg: github.com/douki/douki/internal/worldplay, desc: ask the match's host }
            - { pkg: github.com/douki/douki/internal/passage, desc: ask the match's host }
            - { pkg: github.com/douki/douki/internal/seats, desc: ask the match's host }
            - { pkg: github.com/douki/douki/internal/judge, desc: ask the match's host }
            - { pkg: github.com/douki/douki/internal/transport, desc: ask the match's host }
            - { pkg: github.com/douki/douki/sync/world, desc: ask the match's host }
        host:
          files: ["**/internal/host/*.go", "!$test"]
          deny:
            - { pkg: github.com/heroiclabs, desc: a host knows nothing of Nakama }
            - { pkg: github.com/douki/douki/internal/transport, desc: its sockets are passed in }
            - { pkg: github.com/douki/douki/internal/store, desc: its store is passed in }
            - { pkg: github.com/douki/douki/internal/cluster, desc: the cluster depends on the host }
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: the core has no clock; take the time as an argument
        - pattern: ^rand\.(N|Int\w*|Uint\w*|Float\w*|Perm|Shuffle|Read)$
          msg: the core draws from a seeded generator
        - pattern: ^fmt\.Print
          msg: the core does no I/O
        - pattern: ^testing\.\w+\.Skip
          msg: a test that cannot run fails

  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        text: the core
        path: _test\.go$
      - linters: [forbidigo]
        text: the core
        path-except: ^(aoi|fixed|game|rng|sync|wire|internal/(clients|commands|delivery|delta|feed|journal|judge|limit|pace|passage|playback|protoscan|recording|referee|room|rules|schema|seats|stream|teams|terms|turncodec|turnplay|worldplay))/
