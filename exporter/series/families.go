package series

import (
	"slices"

	"github.com/benchtail/benchtail/parsers/result"
)

// A Route says whether a metric is history, state or health, and so how it reaches
// its readers.
type Route string

// The routes.
const (
	Pushed  Route = "history"
	Scraped Route = "state"
	Health  Route = "health"
)

// A Family describes one metric.
type Family struct {
	Name  string
	Route Route
	// Labels are those that a series may have. A label whose value is unknown is left out.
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
	run := []string{Suite, Branch, Commit, Toolchain, Machine, RunID, Tag, URL}
	change := []string{Suite, Group, Toolchain, Machine, Branch, RunID, Commit, BaseCommit}
	perUnit := func(p Prefix, route Route, labels []string, help string) []Family {
		var families []Family
		for _, u := range Units() {
			families = append(families, Family{p.In(u), route, labels, help})
		}
		return families
	}
	return slices.Concat(
		perUnit(Result, Pushed, slices.Concat(track, []string{Commit}), "Each result, with its commit."),
		perUnit(Track, Pushed, track, "Each result, without its commit: cheap over long ranges."),
		[]Family{
			{Spread, Pushed, track, "Standard deviation of a run's repetitions, relative to its value."},
			{RunInfo, Pushed, run, "1 for each run."},
			{RunTimestamp, Pushed, run, "The time of each run, which PromQL cannot get from a sparse sample."},
			{RunWarning, Pushed, slices.Concat(run, []string{Warning}), "1 for each warning about a run."},
		},
		perUnit(Latest, Scraped, track, "The newest value of a track."),
		perUnit(Baseline, Scraped, track, "The level that the newest value is judged against."),
		perUnit(StepBefore, Scraped, step, "The level before a step."),
		perUnit(StepAfter, Scraped, step, "The level after a step."),
		[]Family{
			{Noise, Scraped, track, "Standard deviation of a track from run to run, relative to its level."},
			{Sensitivity, Scraped, track, "The smallest relative regression that would alert within 10 commits, in about four cases out of five."},
			{Flaky, Scraped, track, "1 for a track whose results have spikes or jump between two values, which its standard deviation hides. Absent for others."},
			{GroupChange, Scraped, change, "A group's summed time divided by that of the previous run, for each change that is larger than all later ones."},
			{GroupChangeBase, Scraped, change, "The time of the run before a group's change."},
			{StepRatio, Scraped, step, "The level after a step divided by the level before it. Absent when that was 0."},
			{StepAdjustedRatio, Scraped, step, "A step's ratio with the noise of the runs taken out. Only a step that the rank test has found has one."},
			{StepCost, Scraped, step, "The size of a step, either way, as a fraction of its whole workload."},
			{StepTimestamp, Scraped, step, "The time of the first run at a step's new level."},
			{StepInfo, Scraped, slices.Concat(step, []string{IncidentID, Commit, BaseCommit, Verdict, State}), "1 for each step."},
			{IncidentOpenSteps, Scraped, []string{Suite, IncidentID, Verdict, Kind}, "Open steps of an incident that is recent and has enough evidence to alert. Held at 0 for a day after it closes."},
			{OverBudgetTracks, Scraped, []string{Suite}, "Tracks whose newest value is past its budget. Held at 0 for a day after the alert ends."},
			{VanishedWorkloads, Scraped, []string{Suite}, "Workloads that have recently stopped giving results. Held at 0 for a day after the alert ends."},
			{RunnerSilent, Scraped, []string{Suite, Machine}, "1 while a runner is overdue by its own schedule. Held at 0 for a day after the alert ends."},
			{AlertInfo, Scraped, []string{Alert, Suite, IncidentID, Machine, Summary, Description, DashboardURL, TriageURL, CompareURL}, "1, with the text of an alert. For an incident, it is that of all its workloads."},
			{RoutedAlertInfo, Scraped, []string{Alert, Suite, IncidentID, Summary, Description, DashboardURL, TriageURL, CompareURL}, "1, with the text of an incident's alert for the workloads that have its routing labels."},
			{IncidentInfo, Scraped, []string{Suite, IncidentID, Commit, BaseCommit, State}, "1 for each incident."},
			{MeasureInfo, Scraped, []string{Suite, Measure, Unit, Better}, "1 for each measure of a suite."},
			{LastRunTimestamp, Scraped, []string{Suite, Toolchain, Machine, Branch}, "When a run last arrived."},

			{BuildInfo, Health, []string{Version}, "1, with the daemon's version."},
			{Drops, Health, []string{Outcome}, "Versions of files read since the daemon started, by outcome."},
			{RejectedFiles, Health, nil, "Files in the drop folder that could not be read."},
			{RejectedFileInfo, Health, []string{File}, "1 for each of the ten files that were last rejected."},
			{CheckFailing, Health, []string{Subject, Check}, "1 while one of the daemon's health checks fails."},
			{Runs, Health, nil, "Runs in the ledger."},
			{Tracks, Health, nil, "Tracks in the ledger."},
			{QueryDuration, Health, nil, "Time taken by embedded PromQL queries."},
			{SinkPending, Health, []string{Sink}, "Journal entries past a sink's cursor."},
			{SinkSentSamples, Health, []string{Sink}, "Samples that a sink has accepted since the daemon started."},
			{SinkFailures, Health, []string{Sink}, "Failed writes to a sink that will be tried again."},
			{SinkRefusedSamples, Health, []string{Sink}, "Samples that a sink refused permanently, and that wait for a resync."},
			{SinkMissingSamples, Health, []string{Sink}, "Samples that a sink accepted and a read-back did not find."},
			{SinkStaleSamples, Health, []string{Sink}, "Samples that a sink holds and should not: withdrawn, corrected or doubled."},
			{SinkUnverifiedRuns, Health, []string{Sink}, "Runs that no read-back has confirmed since they were sent."},
			{SinkDiffers, Health, []string{Sink}, "1 until a sink is known to hold exactly what the ledger does."},
			{SinkPaused, Health, []string{Sink}, "1 while a sink refuses the credentials."},
		},
	)
}

// Help returns the help text of the named metric, or "" if there is no such metric.
func Help(name string) string {
	for _, f := range Families() {
		if f.Name == name {
			return f.Help
		}
	}
	return ""
}
