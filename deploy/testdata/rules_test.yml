# Cases for "promtool test rules".
rule_files: [../prometheus/rules.yml]
evaluation_interval: 1m

tests:
  - name: fires while a regression is open, and resolves at once
    interval: 1m
    input_series:
      - series: 'bench_incident_open_steps{suite="app", incident_id="i3", verdict="regression"}'
        values: 0 2 2 0
      - series: 'bench_incident_info{suite="app", incident_id="i3", base_commit="aaa", commit="ddd"}'
        values: 1x3
    alert_rule_test:
      - eval_time: 0m
        alertname: BenchmarkRegression
        exp_alerts: []
      - eval_time: 1m
        alertname: BenchmarkRegression
        exp_alerts:
          - exp_labels: {severity: warning, suite: app, incident_id: i3}
            exp_annotations:
              summary: 'app got worse in aaa..ddd: 2 open steps'
              description: Run "benchtail steps" to see the workloads of incident i3.
      - eval_time: 3m
        alertname: BenchmarkRegression
        exp_alerts: []

  - name: stays quiet for other verdicts
    interval: 1m
    input_series:
      - series: 'bench_incident_open_steps{suite="app", incident_id="i3", verdict="improvement"}'
        values: 5x3
      - series: 'bench_incident_open_steps{suite="app", incident_id="i3", verdict="change"}'
        values: 5x3
      - series: 'bench_incident_info{suite="app", incident_id="i3", base_commit="aaa", commit="ddd"}'
        values: 1x3
    alert_rule_test:
      - eval_time: 2m
        alertname: BenchmarkRegression
        exp_alerts: []

  - name: rides out an outage of under an hour
    interval: 1m
    input_series:
      - series: 'bench_incident_open_steps{suite="app", incident_id="i3", verdict="regression"}'
        values: 2 stale
      - series: 'bench_incident_info{suite="app", incident_id="i3", base_commit="aaa", commit="ddd"}'
        values: 1 stale
    alert_rule_test:
      - eval_time: 59m
        alertname: BenchmarkRegression
        exp_alerts:
          - exp_labels: {severity: warning, suite: app, incident_id: i3}
            exp_annotations:
              summary: 'app got worse in aaa..ddd: 2 open steps'
              description: Run "benchtail steps" to see the workloads of incident i3.
      - eval_time: 61m
        alertname: BenchmarkRegression
        exp_alerts: []

  - name: is one alert across instances
    interval: 1m
    input_series:
      - series: 'bench_incident_open_steps{suite="app", incident_id="i3", verdict="regression", instance="a"}'
        values: 2 stale
      - series: 'bench_incident_open_steps{suite="app", incident_id="i3", verdict="regression", instance="b"}'
        values: _ 2 2
      - series: 'bench_incident_info{suite="app", incident_id="i3", base_commit="aaa", commit="ddd", instance="a"}'
        values: 1 stale
      - series: 'bench_incident_info{suite="app", incident_id="i3", base_commit="aaa", commit="ddd", instance="b"}'
        values: _ 1 1
    alert_rule_test:
      - eval_time: 2m
        alertname: BenchmarkRegression
        exp_alerts:
          - exp_labels: {severity: warning, suite: app, incident_id: i3}
            exp_annotations:
              summary: 'app got worse in aaa..ddd: 2 open steps'
              description: Run "benchtail steps" to see the workloads of incident i3.

  - name: names the narrowed range while the old one lingers
    interval: 1m
    input_series:
      - series: 'bench_incident_open_steps{suite="app", incident_id="i3", verdict="regression"}'
        values: 2x3
      - series: 'bench_incident_info{suite="app", incident_id="i3", base_commit="aaa", commit="ddd"}'
        values: 1 1
      - series: 'bench_incident_info{suite="app", incident_id="i3", base_commit="bbb", commit="ccc"}'
        values: _ _ 1 1
    alert_rule_test:
      - eval_time: 3m
        alertname: BenchmarkRegression
        exp_alerts:
          - exp_labels: {severity: warning, suite: app, incident_id: i3}
            exp_annotations:
              summary: 'app got worse in bbb..ccc: 2 open steps'
              description: Run "benchtail steps" to see the workloads of incident i3.

  - name: gives each incident its own commits, or none
    interval: 1m
    input_series:
      - series: 'bench_incident_open_steps{suite="app", incident_id="i3", verdict="regression"}'
        values: 1
      - series: 'bench_incident_info{suite="app", incident_id="i3", commit="ddd"}'
        values: 1
      - series: 'bench_incident_open_steps{suite="app", incident_id="i4", verdict="regression"}'
        values: 3
      - series: 'bench_incident_info{suite="app", incident_id="i4"}'
        values: 1
      - series: 'bench_incident_open_steps{suite="app", incident_id="i5", verdict="regression"}'
        values: 1
    alert_rule_test:
      - eval_time: 0m
        alertname: BenchmarkRegression
        exp_alerts:
          - exp_labels: {severity: warning, suite: app, incident_id: i3}
            exp_annotations:
              summary: 'app got worse at ddd: 1 open step'
              description: Run "benchtail steps" to see the workloads of incident i3.
          - exp_labels: {severity: warning, suite: app, incident_id: i4}
            exp_annotations:
              summary: 'app got worse: 3 open steps'
              description: Run "benchtail steps" to see the workloads of incident i4.
          - exp_labels: {severity: warning, suite: app, incident_id: i5}
            exp_annotations:
              summary: 'app got worse: 1 open step'
              description: Run "benchtail steps" to see the workloads of incident i5.

  - name: takes a suite's name as text
    interval: 1m
    input_series:
      - series: 'bench_incident_open_steps{suite="x\\y \"µ\" %s {{.}}", incident_id="i3", verdict="regression"}'
        values: 2
      - series: 'bench_incident_info{suite="x\\y \"µ\" %s {{.}}", incident_id="i3", base_commit="aaa", commit="ddd"}'
        values: 1
    alert_rule_test:
      - eval_time: 0m
        alertname: BenchmarkRegression
        exp_alerts:
          - exp_labels: {severity: warning, suite: 'x\y "µ" %s {{.}}', incident_id: i3}
            exp_annotations:
              summary: 'x\y "µ" %s {{.}} got worse in aaa..ddd: 2 open steps'
              description: Run "benchtail steps" to see the workloads of incident i3.
