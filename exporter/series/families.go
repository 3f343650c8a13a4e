package series

import (
	"slices"

	"github.com/benchtail/benchtail/parsers/result"
)

// A Kind says how a family reaches its readers.
type Kind string

// The kinds of family.
const (
	KindHistory Kind = "history"
	KindState   Kind = "state"
	KindHealth  Kind = "health"
)

// A Family describes one metric.
type Family struct {
	Name string
	Kind Kind
	// Labels are those that a series may have. An unknown value is left out.
	Labels []string
	Help   string
}

// Units lists the units that can end the name of a metric.
func Units() []result.Unit {
	return []result.Unit{
		result.Seconds, result.Bytes, result.BytesPerSecond, result.ItemsPerSecond,
		result.Ratio, result.Items, result.UnknownUnit,
	}
}

// Families lists every metric.
func Families() []Family {
	track := []string{Suite, Group, Workload, Phase, ParentPhase, Measure, Toolchain, Machine, Branch}
	step := slices.Concat(track, []string{StepID})
	perUnit := func(p Prefix, kind Kind, labels []string, help string) []Family {
		var families []Family
		for _, u := range Units() {
			families = append(families, Family{p.In(u), kind, labels, help})
		}
		return families
	}
	return slices.Concat(
		perUnit(Result, KindHistory, slices.Concat(track, []string{Commit}), "Each result, with its commit."),
		perUnit(Track, KindHistory, track, "Each result, without its commit: cheap over long ranges."),
		[]Family{
			{Spread, KindHistory, track, "Standard deviation of a run's repetitions, relative to its value."},
			{RunInfo, KindHistory, []string{Suite, Branch, Commit, Toolchain, Machine, RunID, Tag, URL}, "1 for each run."},
		},
		perUnit(Latest, KindState, track, "The newest value of a track."),
		perUnit(Baseline, KindState, track, "The level that the newest value is judged against."),
		perUnit(StepBefore, KindState, step, "The level before a step."),
		perUnit(StepAfter, KindState, step, "The level after a step."),
		[]Family{
			{StepRatio, KindState, step, "The level after a step over the level before it. Absent when that was 0."},
			{StepTimestamp, KindState, step, "The time of the first run at a step's new level."},
			{StepInfo, KindState, slices.Concat(step, []string{IncidentID, Commit, BaseCommit, Verdict, State}), "1 for each step."},
			{IncidentOpenSteps, KindState, []string{Suite, IncidentID, Verdict}, "Open steps of an incident. Held at 0 for a day after it closes."},
			{IncidentInfo, KindState, []string{Suite, IncidentID, Commit, BaseCommit, State}, "1 for each incident."},
			{MeasureInfo, KindState, []string{Suite, Measure, Unit, Better}, "1 for each measure of a suite."},
			{LastRunTimestamp, KindState, []string{Suite, Toolchain, Machine, Branch}, "When a run last arrived."},

			{BuildInfo, KindHealth, []string{Version}, "1, with the daemon's version."},
			{Drops, KindHealth, []string{Outcome}, "Versions of files read since the daemon started, by outcome."},
			{RejectedFiles, KindHealth, nil, "Files in the drop folder that could not be read."},
			{Runs, KindHealth, nil, "Runs in the ledger."},
			{Tracks, KindHealth, nil, "Tracks in the ledger."},
			{QueryDuration, KindHealth, nil, "Time taken by embedded PromQL queries."},
			{SinkPending, KindHealth, []string{Sink}, "Journal entries past a sink's cursor."},
			{SinkSentSamples, KindHealth, []string{Sink}, "Samples that a sink has accepted since the daemon started."},
			{SinkFailures, KindHealth, []string{Sink}, "Failed writes to a sink that will be tried again."},
			{SinkRefusedResults, KindHealth, []string{Sink}, "Results that a sink refused for good."},
			{SinkStaleResults, KindHealth, []string{Sink}, "Results that a sink still holds although the ledger has withdrawn them."},
		},
	)
}

// Help returns the help text of the named metric.
func Help(name string) string {
	for _, f := range Families() {
		if f.Name == name {
			return f.Help
		}
	}
	return ""
}
