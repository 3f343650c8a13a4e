# The rules as commit 9c1ccea released them, which users may still have loaded. Do not edit.
groups:
  - name: benchtail
    rules:
      - alert: BenchmarkRegression
        expr: max by (suite, incident_id, owner, team) (last_over_time(bench_incident_open_steps{verdict="regression", kind=""}[1h])) > 0
        labels:
          severity: warning
        annotations:
          compare_url: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkRegression", suite=%q, incident_id=%q}` (index $labels "suite") (index $labels "incident_id") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "compare_url" }}{{ end }}
          dashboard_url: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkRegression", suite=%q, incident_id=%q}` (index $labels "suite") (index $labels "incident_id") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "dashboard_url" }}{{ end }}
          description: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkRegression", suite=%q, incident_id=%q}` (index $labels "suite") (index $labels "incident_id") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "description" }}{{ else }}Run "benchtail steps" to see incident {{ $labels.incident_id }}.{{ end }}
          summary: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkRegression", suite=%q, incident_id=%q}` (index $labels "suite") (index $labels "incident_id") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "summary" }}{{ else }}{{ $labels.suite }}: benchmarks got worse{{ end }}
          triage_url: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkRegression", suite=%q, incident_id=%q}` (index $labels "suite") (index $labels "incident_id") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "triage_url" }}{{ end }}
      - alert: BenchmarkDrift
        expr: max by (suite, incident_id, owner, team) (last_over_time(bench_incident_open_steps{verdict="regression", kind="drift"}[1h])) > 0
        labels:
          severity: warning
        annotations:
          compare_url: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkDrift", suite=%q, incident_id=%q}` (index $labels "suite") (index $labels "incident_id") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "compare_url" }}{{ end }}
          dashboard_url: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkDrift", suite=%q, incident_id=%q}` (index $labels "suite") (index $labels "incident_id") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "dashboard_url" }}{{ end }}
          description: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkDrift", suite=%q, incident_id=%q}` (index $labels "suite") (index $labels "incident_id") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "description" }}{{ else }}Run "benchtail steps" to see incident {{ $labels.incident_id }}.{{ end }}
          summary: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkDrift", suite=%q, incident_id=%q}` (index $labels "suite") (index $labels "incident_id") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "summary" }}{{ else }}{{ $labels.suite }}: benchmarks slowly got worse{{ end }}
          triage_url: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkDrift", suite=%q, incident_id=%q}` (index $labels "suite") (index $labels "incident_id") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "triage_url" }}{{ end }}
      - alert: BenchmarkEnvironmentChanged
        expr: max by (suite, incident_id, owner, team) (last_over_time(bench_incident_open_steps{verdict="environment", kind=""}[1h])) > 0
        labels:
          severity: info
        annotations:
          dashboard_url: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkEnvironmentChanged", suite=%q, incident_id=%q}` (index $labels "suite") (index $labels "incident_id") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "dashboard_url" }}{{ end }}
          description: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkEnvironmentChanged", suite=%q, incident_id=%q}` (index $labels "suite") (index $labels "incident_id") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "description" }}{{ else }}Run "benchtail steps" to see incident {{ $labels.incident_id }}.{{ end }}
          summary: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkEnvironmentChanged", suite=%q, incident_id=%q}` (index $labels "suite") (index $labels "incident_id") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "summary" }}{{ else }}{{ $labels.suite }}: benchmarks changed with the toolchain or machine{{ end }}
          triage_url: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkEnvironmentChanged", suite=%q, incident_id=%q}` (index $labels "suite") (index $labels "incident_id") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "triage_url" }}{{ end }}
      - alert: BenchmarkOverBudget
        expr: max by (suite, owner, team) (last_over_time(bench_over_budget_tracks[1h])) > 0
        labels:
          severity: warning
        annotations:
          dashboard_url: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkOverBudget", suite=%q, owner=%q, team=%q}` (index $labels "suite") (index $labels "owner") (index $labels "team") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "dashboard_url" }}{{ end }}
          description: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkOverBudget", suite=%q, owner=%q, team=%q}` (index $labels "suite") (index $labels "owner") (index $labels "team") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "description" }}{{ else }}Query bench_alert_info{alert="BenchmarkOverBudget"} to see which.{{ end }}
          summary: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkOverBudget", suite=%q, owner=%q, team=%q}` (index $labels "suite") (index $labels "owner") (index $labels "team") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "summary" }}{{ else }}{{ $labels.suite }}: results are past budget{{ end }}
      - alert: BenchmarkRunnerSilent
        expr: max by (suite, machine, owner, team) (last_over_time(bench_runner_silent[1h])) > 0
        labels:
          severity: warning
        annotations:
          description: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkRunnerSilent", suite=%q, machine=%q}` (index $labels "suite") (index $labels "machine") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "description" }}{{ else }}It is overdue by its usual rhythm.{{ end }}
          summary: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkRunnerSilent", suite=%q, machine=%q}` (index $labels "suite") (index $labels "machine") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "summary" }}{{ else }}{{ $labels.suite }}: no results from {{ or $labels.machine "its runner" }}{{ end }}
      - alert: BenchmarkWorkloadVanished
        expr: max by (suite, owner, team) (last_over_time(bench_vanished_workloads[1h])) > 0
        labels:
          severity: warning
        annotations:
          dashboard_url: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkWorkloadVanished", suite=%q, owner=%q, team=%q}` (index $labels "suite") (index $labels "owner") (index $labels "team") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "dashboard_url" }}{{ end }}
          description: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkWorkloadVanished", suite=%q, owner=%q, team=%q}` (index $labels "suite") (index $labels "owner") (index $labels "team") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "description" }}{{ else }}Query bench_alert_info{alert="BenchmarkWorkloadVanished"} to see which.{{ end }}
          summary: |-
            {{ $text := printf `bench_alert_info{alert="BenchmarkWorkloadVanished", suite=%q, owner=%q, team=%q}` (index $labels "suite") (index $labels "owner") (index $labels "team") -}}
            {{ with printf "topk(1, timestamp(%[1]s)) or on () last_over_time(%[1]s[1h])" $text | query -}}
            {{ first . | label "summary" }}{{ else }}{{ $labels.suite }}: workloads stopped giving results{{ end }}
      - alert: BenchtailDropsRejected
        expr: max(last_over_time(benchtail_rejected_files[1h])) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          description: Run "benchtail runs" to see which, and why.
          summary: benchtail cannot read files in its drop folder
      - alert: BenchtailSinkBehind
        expr: |-
          (max by (sink) (last_over_time(benchtail_sink_pending_entries[1h])) > 0 unless max by (sink) (increase(benchtail_sink_sent_samples_total[20m])) > 0)
          or max by (sink) (last_over_time(benchtail_sink_refused_samples[1h])) > 0
          or max by (sink) (last_over_time(benchtail_sink_missing_samples[1h])) > 0
        for: 20m
        labels:
          severity: warning
        annotations:
          description: 'The server is away, refuses them or drops them. They are safe in the ledger: run "benchtail doctor".'
          summary: benchtail cannot deliver results to {{ $labels.sink }}
      - alert: BenchtailDown
        expr: |-
          absent(benchtail_build_info)
          or on () count by (instance) (up == 0 and on (job, instance) last_over_time(benchtail_build_info[7d]))
        for: 10m
        labels:
          severity: critical
        annotations:
          description: There are no metrics from {{ or $labels.instance "any daemon" }}, so regressions go unnoticed.
          summary: benchtail is down, or is not scraped
