version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell # With no locale it accepts British and American spelling.
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    # Imports run one way:
    #
    #   cli → daemon → runner, serve → intake, judge → history → ledger
    #
    # Below them are the leaves, which know nothing of the ledger.
    # Tests may also import ingest, with which they fill a ledger.
    depguard:
      rules:
        everywhere:
          deny:
            - {pkg: github.com/prometheus/prometheus/web, desc: it brings in over a hundred modules}
            - {pkg: github.com/prometheus/prometheus/rules, desc: it brings in about a hundred modules}
        below-cli:
          files: ["**/exporter/internal/**"]
          deny:
            - {pkg: github.com/benchtail/benchtail/exporter/cli, desc: &one-way it is not in a lower layer}
        below-daemon:
          files: ["**/exporter/internal/**", "!**/exporter/internal/daemon/**"]
          deny:
            - {pkg: github.com/benchtail/benchtail/exporter/internal/daemon, desc: *one-way}
        not-runner:
          files: ["**/exporter/internal/**", "!**/exporter/internal/runner/**"]
          deny:
            - {pkg: github.com/benchtail/benchtail/exporter/internal/runner, desc: the daemon runs nothing of the runner's}
        not-serve:
          files: ["**/exporter/internal/**", "!**/exporter/internal/{daemon,serve}/**"]
          deny:
            - {pkg: github.com/benchtail/benchtail/exporter/internal/serve, desc: *one-way}
        intake:
          files: ["**/exporter/internal/intake/**"]
          deny:
            - {pkg: github.com/benchtail/benchtail/exporter/internal/judge, desc: &beside the two meet only in the ledger}
            - {pkg: github.com/benchtail/benchtail/exporter/internal/history, desc: *beside}
        judge:
          files: ["**/exporter/internal/judge/**", "!$test"]
          deny:
            - {pkg: github.com/benchtail/benchtail/exporter/internal/intake/ingest, desc: *beside}
            - {pkg: github.com/benchtail/benchtail/exporter/internal/intake/tail, desc: *beside}
        judges-apart:
          files: ["**/exporter/internal/judge/{alerting,gather,triage}/**", "!$test"]
          deny:
            - {pkg: github.com/benchtail/benchtail/exporter/internal/judge/alerting, desc: *beside}
            - {pkg: github.com/benchtail/benchtail/exporter/internal/judge/gather, desc: *beside}
            - {pkg: github.com/benchtail/benchtail/exporter/internal/judge/triage, desc: *beside}
        storage:
          files: ["**/exporter/internal/{history,ledger}/**", "!$test"]
          deny:
            - {pkg: github.com/benchtail/benchtail/exporter/internal/intake, desc: *one-way}
            - {pkg: github.com/benchtail/benchtail/exporter/internal/judge, desc: *one-way}
        ledger:
          files: ["**/exporter/internal/ledger/**"]
          deny:
            - {pkg: github.com/benchtail/benchtail/exporter/internal/history, desc: *one-way}
        leaves:
          files:
            - "**/exporter/internal/{api,config,display,health,profiles,retry,selector,setup}/**"
            - "**/exporter/internal/{history/gitlog,intake/labeling,judge/change,judge/compare,runner/ci}/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/benchtail/benchtail/exporter/internal/display
            - github.com/benchtail/benchtail/exporter/internal/judge/change
            - github.com/benchtail/benchtail/exporter/internal/judge/compare # Its report is a wire type.
            - github.com/benchtail/benchtail/exporter/internal/profiles
            - github.com/benchtail/benchtail/exporter/internal/selector
          deny:
            - {pkg: github.com/benchtail/benchtail/exporter/internal, desc: *one-way}
        pure:
          files: ["**/exporter/{steps,series}/**", "**/parsers/**", "!$test"]
          deny:
            - {pkg: github.com/benchtail/benchtail/exporter, desc: this package stands without the daemon}
            - {pkg: github.com/benchtail/benchtail/dashboards, desc: this package stands without the dashboards}
        dashboards:
          files: ["**/dashboards/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/benchtail/benchtail/exporter/series
            - github.com/benchtail/benchtail/parsers/result
          deny:
            - {pkg: github.com/benchtail/benchtail, desc: dashboards know only the names of the series}

  exclusions:
    presets: [std-error-handling]
    rules:
      # Grafana provisions the classic dashboard JSON, whose builder the SDK
      # marks as deprecated.
      - path: ^dashboards/
        linters: [staticcheck]
        text: "SA1019: .*dashboard\\."
      # This staticcheck predates the json library's "embed" option.
      - linters: [staticcheck]
        text: "SA5008: .*`embed`"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/benchtail/benchtail]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
