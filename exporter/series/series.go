// Package series names every metric and label that benchtail exposes. The names
// stay valid from release to release, so queries and dashboards can rely on them.
//
// There are three kinds of metric. History metrics hold what was measured, at the
// time of its run, and are pushed to sinks. State metrics say what is true now,
// and are scraped. The embedded query API answers both. Health metrics are about
// the daemon itself.
package series

import "github.com/benchtail/benchtail/parsers/result"

// The labels of a track.
const (
	Suite       = "suite"
	Group       = "group"
	Workload    = "workload"
	Phase       = "phase"
	ParentPhase = "parent_phase"
	Measure     = "measure"
	Toolchain   = "toolchain"
	Machine     = "machine"
	Branch      = "branch"
)

// The other labels.
const (
	Commit       = "commit"
	BaseCommit   = "base_commit"
	RunID        = "run_id"
	Tag          = "tag"
	URL          = "url"
	Warning      = "warning"
	StepID       = "step_id"
	IncidentID   = "incident_id"
	Verdict      = "verdict"
	State        = "state"
	Unit         = "unit"
	Better       = "better"
	Kind         = "kind"
	Alert        = "alert"
	Summary      = "summary"
	Description  = "description"
	DashboardURL = "dashboard_url"
	TriageURL    = "triage_url"
	CompareURL   = "compare_url"
	Sink         = "sink"
	Outcome      = "outcome"
	Subject      = "subject"
	Check        = "check"
	File         = "file"
	Version      = "version"
)

// The values of the [Verdict] label.
const (
	VerdictRegression  = "regression"
	VerdictImprovement = "improvement"
	// VerdictChange is a step in a measure that has no known better direction.
	VerdictChange = "change"
	// VerdictEnvironment is the difference that a new toolchain or machine makes.
	VerdictEnvironment = "environment"
)

// The values of the [State] label.
const (
	StateSuspected    = "suspected"
	StateOpen         = "open"
	StateAcknowledged = "acknowledged"
	StateDismissed    = "dismissed"
	StateRecovered    = "recovered"
)

// KindDrift is the value of the [Kind] label on an incident that built up slowly.
// An incident of sudden steps has no such label.
const KindDrift = "drift"

// The names of the alerts, which are also the values of the [Alert] label.
const (
	AlertRegression  = "BenchmarkRegression"
	AlertDrift       = "BenchmarkDrift"
	AlertEnvironment = "BenchmarkEnvironmentChanged"
	AlertBudget      = "BenchmarkOverBudget"
	AlertSilent      = "BenchmarkRunnerSilent"
	AlertVanished    = "BenchmarkWorkloadVanished"
	AlertRejected    = "BenchtailDropsRejected"
	AlertSinkBehind  = "BenchtailSinkBehind"
	AlertUnhealthy   = "BenchtailUnhealthy"
	AlertDown        = "BenchtailDown"
)

// A Prefix starts the names of a set of metrics that differ only in unit.
type Prefix string

// In returns the name of the metric that holds values in unit u.
func (p Prefix) In(u result.Unit) string { return string(p) + "_" + string(u) }

// The history metrics.
const (
	Result       Prefix = "bench_result"
	Track        Prefix = "bench_track"
	Spread              = "bench_spread_ratio"
	RunInfo             = "bench_run_info"
	RunTimestamp        = "bench_run_timestamp_seconds"
	RunWarning          = "bench_run_warning_info"
)

// The state metrics.
const (
	Latest            Prefix = "bench_latest"
	Baseline          Prefix = "bench_baseline"
	StepBefore        Prefix = "bench_step_before"
	StepAfter         Prefix = "bench_step_after"
	Noise                    = "bench_noise_ratio"
	Sensitivity              = "bench_sensitivity_ratio"
	Flaky                    = "bench_flaky"
	GroupChange              = "bench_group_change_ratio"
	GroupChangeBase          = "bench_group_change_base_timestamp_seconds"
	StepRatio                = "bench_step_ratio"
	StepCost                 = "bench_step_cost_ratio"
	StepAdjustedRatio        = "bench_step_adjusted_ratio"
	StepTimestamp            = "bench_step_timestamp_seconds"
	StepInfo                 = "bench_step_info"
	IncidentOpenSteps        = "bench_incident_open_steps"
	IncidentInfo             = "bench_incident_info"
	OverBudgetTracks         = "bench_over_budget_tracks"
	VanishedWorkloads        = "bench_vanished_workloads"
	RunnerSilent             = "bench_runner_silent"
	AlertInfo                = "bench_alert_info"
	RoutedAlertInfo          = "bench_routed_alert_info"
	MeasureInfo              = "bench_measure_info"
	LastRunTimestamp         = "bench_last_run_timestamp_seconds"
)

// The health metrics.
const (
	BuildInfo          = "benchtail_build_info"
	Drops              = "benchtail_drops_total"
	RejectedFiles      = "benchtail_rejected_files"
	RejectedFileInfo   = "benchtail_rejected_file_info"
	CheckFailing       = "benchtail_check_failing"
	Runs               = "benchtail_runs"
	Tracks             = "benchtail_tracks"
	QueryDuration      = "benchtail_query_duration_seconds"
	SinkPending        = "benchtail_sink_pending_entries"
	SinkSentSamples    = "benchtail_sink_sent_samples_total"
	SinkFailures       = "benchtail_sink_failures_total"
	SinkRefusedSamples = "benchtail_sink_refused_samples"
	SinkMissingSamples = "benchtail_sink_missing_samples"
	SinkStaleSamples   = "benchtail_sink_stale_samples"
	SinkUnverifiedRuns = "benchtail_sink_unverified_runs"
	SinkDiffers        = "benchtail_sink_differs"
	SinkPaused         = "benchtail_sink_paused"
)

// The UIDs of the dashboards, by which alerts and other dashboards link to them.
const (
	OverviewDashboard = "benchtail-overview"
	SuiteDashboard    = "benchtail-suite"
	WorkloadDashboard = "benchtail-workload"
	CompareDashboard  = "benchtail-compare"
	VariantsDashboard = "benchtail-variants"
	PipelineDashboard = "benchtail-pipeline"
)
