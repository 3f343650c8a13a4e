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
    #   cli → daemon → tail, web, notify, push → ingest, triage, query, sink, gather → ledger
    #
    # Below them are the leaves: config, labeling, compare, api, demo, ci, gitlog, display, grafana and retry.
    # Packages of one layer do not import each other. Tests do not import a
    # higher layer either, but for ingest, with which they fill a ledger.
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
        edges:
          files: ["**/exporter/internal/{tail,web,notify,push}/**", "!$test"]
          list-mode: lax
          allow: [github.com/benchtail/benchtail/exporter/internal/web/page] # A part of web.
          deny: &edges
            - {pkg: github.com/benchtail/benchtail/exporter/internal/tail, desc: *one-way}
            - {pkg: github.com/benchtail/benchtail/exporter/internal/web, desc: *one-way}
            - {pkg: github.com/benchtail/benchtail/exporter/internal/notify, desc: *one-way}
            - {pkg: github.com/benchtail/benchtail/exporter/internal/push, desc: *one-way}
        below-edges:
          files: ["**/exporter/internal/**", "!**/exporter/internal/{daemon,tail,web,notify,push}/**"]
          deny: *edges
        stages:
          files: ["**/exporter/internal/{ingest,triage,query,sink,gather,ledger}/**", "!$test"]
          deny:
            - {pkg: github.com/benchtail/benchtail/exporter/internal/ingest, desc: *one-way}
            - &triage {pkg: github.com/benchtail/benchtail/exporter/internal/triage, desc: *one-way}
            - &query {pkg: github.com/benchtail/benchtail/exporter/internal/query, desc: *one-way}
            - &sink {pkg: github.com/benchtail/benchtail/exporter/internal/sink, desc: *one-way}
            - &gather {pkg: github.com/benchtail/benchtail/exporter/internal/gather, desc: *one-way}
        below-stages:
          files: ["**/exporter/internal/{ledger,config,labeling,compare,api,demo,ci,gitlog,display,grafana,retry}/**"]
          deny: [*triage, *query, *sink, *gather]
        leaves:
          files: ["**/exporter/internal/{config,labeling,compare,api,demo,ci,gitlog,display,grafana,retry}/**", "!$test"]
          list-mode: lax
          allow: # The report is a wire type, and is worded as everything else is.
            - github.com/benchtail/benchtail/exporter/internal/compare
            - github.com/benchtail/benchtail/exporter/internal/display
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
