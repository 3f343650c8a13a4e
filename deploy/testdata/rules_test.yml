# Cases for "promtool test rules". Every rule needs one in which it fires and
# one in which it stays quiet.
rule_files: [../prometheus/rules.yml]
evaluation_interval: 1m

tests:
  - name: a regression has the daemon's text, and resolves at once
    interval: 1m
    input_series:
      - series: 'bench_incident_open_steps{suite="app", incident_id="i3", verdict="regression", owner="db"}'
        values: 0 2 2 0
      - series: &text 'bench_alert_info{alert="BenchmarkRegression", suite="app", incident_id="i3", owner="db", summary="S", description="D", dashboard_url="http://d", triage_url="http://t", compare_url="http://c"}'
        values: 1x3
    alert_rule_test:
      - {eval_time: 0m, alertname: BenchmarkRegression, exp_alerts: []}
      - eval_time: 1m
        alertname: BenchmarkRegression
        exp_alerts: &regression
          - exp_labels: {severity: warning, suite: app, incident_id: i3, owner: db}
            exp_annotations: &worded {summary: S, description: D, dashboard_url: "http://d", triage_url: "http://t", compare_url: "http://c"}
      - {eval_time: 1m, alertname: BenchmarkDrift, exp_alerts: []}
      - {eval_time: 1m, alertname: BenchmarkEnvironmentChanged, exp_alerts: []}
      - {eval_time: 3m, alertname: BenchmarkRegression, exp_alerts: []}

  - name: alerts that differ only in a label that the rule drops become one, with the whole text
    interval: 1m
    input_series:
      - {series: 'bench_incident_open_steps{suite="app", incident_id="i3", verdict="regression", owner="db", squad="a"}', values: 1x1}
      - {series: 'bench_incident_open_steps{suite="app", incident_id="i3", verdict="regression", owner="db", squad="b"}', values: 1x1}
      - {series: 'bench_routed_alert_info{alert="BenchmarkRegression", suite="app", incident_id="i3", owner="db", squad="a", summary="A"}', values: 1x1}
      - {series: 'bench_routed_alert_info{alert="BenchmarkRegression", suite="app", incident_id="i3", owner="db", squad="b", summary="B"}', values: 1x1}
      - {series: *text, values: 1x1}
    alert_rule_test:
      - {eval_time: 1m, alertname: BenchmarkRegression, exp_alerts: *regression}

  - name: a regression and its text ride out an outage of under an hour
    interval: 1m
    input_series:
      - series: 'bench_incident_open_steps{suite="app", incident_id="i3", verdict="regression", owner="db"}'
        values: 2 stale
      - {series: *text, values: 1 stale}
    alert_rule_test:
      - {eval_time: 59m, alertname: BenchmarkRegression, exp_alerts: *regression}
      - {eval_time: 61m, alertname: BenchmarkRegression, exp_alerts: []}

  - name: a regression is one alert, with the newest text, as instance and text change
    interval: 1m
    input_series:
      - series: 'bench_incident_open_steps{suite="app", incident_id="i3", verdict="regression", owner="db", instance="a"}'
        values: 2 stale
      - series: 'bench_incident_open_steps{suite="app", incident_id="i3", verdict="regression", owner="db", instance="b"}'
        values: _ 2 2
      - series: 'bench_alert_info{alert="BenchmarkRegression", suite="app", incident_id="i3", owner="db", summary="A", description="A"}'
        values: "1"
      - {series: *text, values: _ 1 1}
    alert_rule_test:
      - {eval_time: 2m, alertname: BenchmarkRegression, exp_alerts: *regression}

  - name: a regression without text has plain wording, and not another's
    interval: 1m
    input_series:
      - series: 'bench_incident_open_steps{suite="app", incident_id="i4", verdict="regression"}'
        values: "1"
      - {series: *text, values: "1"}
    alert_rule_test:
      - eval_time: 0m
        alertname: BenchmarkRegression
        exp_alerts:
          - exp_labels: {severity: warning, suite: app, incident_id: i4}
            exp_annotations:
              summary: "app: benchmarks got worse"
              description: Run "benchtail steps" to see incident i4.
              dashboard_url: ""
              triage_url: ""
              compare_url: ""

  - name: names and subjects stay text
    interval: 1m
    input_series:
      - series: 'bench_runner_silent{suite="x\\y \"µ\" %s {{.}}", machine="a|b"}'
        values: "1"
      - series: 'bench_alert_info{alert="BenchmarkRunnerSilent", suite="x\\y \"µ\" %s {{.}}", machine="a|b", summary="{{ $value }} <b> %d", description="D"}'
        values: "1"
    alert_rule_test:
      - eval_time: 0m
        alertname: BenchmarkRunnerSilent
        exp_alerts:
          - exp_labels: {severity: warning, suite: 'x\y "µ" %s {{.}}', machine: a|b}
            exp_annotations: {summary: "{{ $value }} <b> %d", description: D}

  - name: each verdict and kind has its own alert, or none
    interval: 1m
    input_series:
      - series: 'bench_incident_open_steps{suite="app", incident_id="i1", verdict="improvement"}'
        values: 5 5
      - series: 'bench_incident_open_steps{suite="app", incident_id="i2", verdict="change"}'
        values: 5 5
      - series: 'bench_incident_open_steps{suite="app", incident_id="i3", verdict="regression", kind="drift"}'
        values: 5 0
      - series: 'bench_alert_info{alert="BenchmarkDrift", suite="app", incident_id="i3", summary="S", description="D", dashboard_url="http://d", triage_url="http://t", compare_url="http://c"}'
        values: 1 1
      - series: 'bench_incident_open_steps{suite="app", incident_id="i4", verdict="environment"}'
        values: 5 0
      - series: 'bench_alert_info{alert="BenchmarkEnvironmentChanged", suite="app", incident_id="i4", summary="S", description="D", dashboard_url="http://d", triage_url="http://t"}'
        values: 1 1
    alert_rule_test:
      - {eval_time: 0m, alertname: BenchmarkRegression, exp_alerts: []}
      - eval_time: 0m
        alertname: BenchmarkDrift
        exp_alerts:
          - exp_labels: {severity: warning, suite: app, incident_id: i3}
            exp_annotations: *worded
      - eval_time: 0m
        alertname: BenchmarkEnvironmentChanged
        exp_alerts:
          - exp_labels: {severity: info, suite: app, incident_id: i4}
            exp_annotations: {summary: S, description: D, dashboard_url: "http://d", triage_url: "http://t"}
      - {eval_time: 1m, alertname: BenchmarkDrift, exp_alerts: []}
      - {eval_time: 1m, alertname: BenchmarkEnvironmentChanged, exp_alerts: []}

  - name: each owner hears of their own budgets
    interval: 1m
    input_series:
      - {series: 'bench_over_budget_tracks{suite="app"}', values: 1 0}
      - {series: 'bench_over_budget_tracks{suite="app", team="ui"}', values: 3 0}
      - series: 'bench_alert_info{alert="BenchmarkOverBudget", suite="app", summary="one", description="D", dashboard_url="http://d"}'
        values: 1 1
      - series: 'bench_alert_info{alert="BenchmarkOverBudget", suite="app", team="ui", summary="three", description="D", dashboard_url="http://d"}'
        values: 1 1
    alert_rule_test:
      - eval_time: 0m
        alertname: BenchmarkOverBudget
        exp_alerts:
          - exp_labels: {severity: warning, suite: app}
            exp_annotations: {summary: one, description: D, dashboard_url: "http://d"}
          - exp_labels: {severity: warning, suite: app, team: ui}
            exp_annotations: {summary: three, description: D, dashboard_url: "http://d"}
      - {eval_time: 1m, alertname: BenchmarkOverBudget, exp_alerts: []}

  - name: a runner is silent, with or without a name
    interval: 1m
    input_series:
      - {series: 'bench_runner_silent{suite="app"}', values: 1 0}
      - {series: 'bench_runner_silent{suite="app", machine="pi"}', values: 1 0}
      - series: 'bench_alert_info{alert="BenchmarkRunnerSilent", suite="app", machine="pi", summary="S", description="D"}'
        values: 1 1
    alert_rule_test:
      - eval_time: 0m
        alertname: BenchmarkRunnerSilent
        exp_alerts:
          - exp_labels: {severity: warning, suite: app}
            exp_annotations: {summary: "app: no results from its runner", description: It is overdue by its usual schedule.}
          - exp_labels: {severity: warning, suite: app, machine: pi}
            exp_annotations: {summary: S, description: D}
      - {eval_time: 1m, alertname: BenchmarkRunnerSilent, exp_alerts: []}

  - name: workloads vanish, and come back
    interval: 1m
    input_series:
      - {series: 'bench_vanished_workloads{suite="app"}', values: 2 0}
      - series: 'bench_alert_info{alert="BenchmarkWorkloadVanished", suite="app", summary="S", description="D", dashboard_url="http://d"}'
        values: 1 1
    alert_rule_test:
      - eval_time: 0m
        alertname: BenchmarkWorkloadVanished
        exp_alerts:
          - exp_labels: {severity: warning, suite: app}
            exp_annotations: {summary: S, description: D, dashboard_url: "http://d"}
      - {eval_time: 1m, alertname: BenchmarkWorkloadVanished, exp_alerts: []}

  - name: a file stays rejected over a restart, until it is mended
    interval: 1m
    input_series:
      - {series: 'benchtail_rejected_files{instance="a"}', values: 1x5 stale _ 1 0}
    alert_rule_test:
      - {eval_time: 4m, alertname: BenchtailDropsRejected, exp_alerts: []}
      - eval_time: 7m
        alertname: BenchtailDropsRejected
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: benchtail cannot read files in its drop folder
              description: Run "benchtail runs" to see which, and why.
      - {eval_time: 9m, alertname: BenchtailDropsRejected, exp_alerts: []}

  - name: a new rejection is an alert of its own
    interval: 1m
    input_series:
      - {series: 'benchtail_rejected_files', values: 1x9 2x9 0}
      - {series: 'benchtail_rejected_file_info{file="old.json"}', values: 1x19 stale}
      - {series: 'benchtail_rejected_file_info{file="new.json"}', values: _x10 1x9 stale}
    alert_rule_test:
      - eval_time: 16m
        alertname: BenchtailDropsRejected
        exp_alerts:
          - exp_labels: {severity: warning, file: old.json}
            exp_annotations: &rejected
              summary: benchtail cannot read files in its drop folder
              description: Run "benchtail runs" to see which, and why.
          - exp_labels: {severity: warning, file: new.json}
            exp_annotations: *rejected
      - {eval_time: 21m, alertname: BenchtailDropsRejected, exp_alerts: []}

  - name: a check fails for longer than a moment
    interval: 1m
    input_series:
      - {series: 'benchtail_check_failing{subject="ledger",check="disk"}', values: 1x7 0}
      - {series: 'benchtail_check_failing{subject="webhook",check="delivery"}', values: 0 1 1 0x5}
    alert_rule_test:
      - eval_time: 6m
        alertname: BenchtailUnhealthy
        exp_alerts:
          - exp_labels: {severity: warning, subject: ledger, check: disk}
            exp_annotations:
              summary: "benchtail is unhealthy: ledger, disk"
              description: Run "benchtail doctor", or open the page's Status, for the cause and what to do.
      - {eval_time: 9m, alertname: BenchtailUnhealthy, exp_alerts: []}

  - name: a sink is stuck or refuses, and is not merely waiting or busy
    interval: 1m
    input_series:
      - {series: 'benchtail_sink_pending_entries{sink="stuck"}', values: 3x29 0}
      - {series: 'benchtail_sink_sent_samples_total{sink="stuck"}', values: 9x29 50}
      - {series: 'benchtail_sink_refused_samples{sink="refusing"}', values: 3x29 0}
      - {series: 'benchtail_sink_missing_samples{sink="dropping"}', values: 3x29 0}
      - {series: 'benchtail_sink_pending_entries{sink="waiting"}', values: 0x9 3x15 0x5}
      - {series: 'benchtail_sink_pending_entries{sink="busy"}', values: 3x30}
      - {series: 'benchtail_sink_sent_samples_total{sink="busy"}', values: 0x14 100x14 200}
    alert_rule_test:
      - {eval_time: 19m, alertname: BenchtailSinkBehind, exp_alerts: []}
      - eval_time: 25m
        alertname: BenchtailSinkBehind
        exp_alerts:
          - exp_labels: {severity: warning, sink: stuck}
            exp_annotations:
              summary: benchtail cannot deliver results to stuck
              description: &safe 'The server is away, refuses them or drops them. They are safe in the ledger: run "benchtail doctor".'
          - exp_labels: {severity: warning, sink: dropping}
            exp_annotations: {summary: benchtail cannot deliver results to dropping, description: *safe}
          - exp_labels: {severity: warning, sink: refusing}
            exp_annotations: {summary: benchtail cannot deliver results to refusing, description: *safe}
      - {eval_time: 30m, alertname: BenchtailSinkBehind, exp_alerts: []}

  - name: the only daemon is down for longer than a restart
    interval: 1m
    input_series:
      - {series: 'benchtail_build_info{job="b", instance="a"}', values: 1 stale _x13 1}
      - {series: 'up{job="b", instance="a"}', values: 1 0x13 1}
    alert_rule_test:
      - {eval_time: 9m, alertname: BenchtailDown, exp_alerts: []}
      - eval_time: 12m
        alertname: BenchtailDown
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: benchtail is down, or is not scraped
              description: There are no metrics from any daemon, so regressions go unnoticed.
      - {eval_time: 15m, alertname: BenchtailDown, exp_alerts: []}

  - name: one of several daemons is down, unlike one that was removed or another program
    interval: 1m
    input_series:
      - {series: 'benchtail_build_info{job="b", instance="well"}', values: 1x15}
      - {series: 'up{job="b", instance="well"}', values: 1x15}
      - {series: 'benchtail_build_info{job="b", instance="dead"}', values: 1 stale}
      - {series: 'up{job="b", instance="dead"}', values: 1 0x14}
      - {series: 'benchtail_build_info{job="b", instance="removed"}', values: 1 stale}
      - {series: 'up{job="b", instance="removed"}', values: 1 stale}
      - {series: 'up{job="node", instance="other"}', values: 0x15}
    alert_rule_test:
      - eval_time: 15m
        alertname: BenchtailDown
        exp_alerts:
          - exp_labels: {severity: critical, instance: dead}
            exp_annotations:
              summary: benchtail is down, or is not scraped
              description: There are no metrics from dead, so regressions go unnoticed.
