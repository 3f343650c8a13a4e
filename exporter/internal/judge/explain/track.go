package explain

import (
	"fmt"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/judge/triage"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// minCommits is the fewest that can show a step.
const minCommits = 2 * change.MinLevel

// Track returns sentences that say whether a track alerts, why not, and what it would take.
func (e Explainer) Track(t *ledger.Track, in triage.Inspection, now time.Time) (why []string) {
	if reason := e.whyUnjudged(t, in); reason != "" {
		return []string{reason}
	}
	add := func(format string, args ...any) { why = append(why, fmt.Sprintf(format, args...)) }
	judging, mute, whyNot := e.judgingOf(t), e.Ledger.MuteOf(&t.Track, now), e.Steps(now)
	for _, s := range e.Ledger.Steps() {
		if (s.State == series.StateOpen || s.State == series.StateSuspected) && s.Verdict != series.VerdictImprovement && slices.Contains(in.Series.Tracks, e.Ledger.Track(s.Track)) {
			if reason := whyNot(s); reason == "" {
				add("Step %s alerts now, in incident %s.", s.ID, s.Incident)
			} else if mute == nil && s.Verdict != series.VerdictChange {
				add("Step %s does not alert. %s", s.ID, reason)
			}
		}
	}
	for _, a := range e.Ledger.Alerts() {
		if a.Name == series.AlertBudget && slices.Contains(a.Tracks, t.ID) {
			add("It alerts now, for being past its budget.")
		}
	}
	outcome := "would alert"
	if mute != nil {
		outcome = "would be found"
		add("%s", muted(mute))
	}
	if judging.Better == result.UnknownDirection {
		return append(why, noDirection)
	}
	if p := in.Pending; p != nil && change.Verdict(1, 1+p.Change, judging.Better) == series.VerdictRegression && change.Matters(1, 1+p.Change, judging.MinChange, 0) {
		add("Its last %s lie %s from the level before, which noise could still explain. About %d more at that level would prove it.",
			display.Count(p.Commits, "commit"), display.Change(1, 1+p.Change), p.MoreCommits)
	} else if len(why) == 0 {
		add("It has nothing to alert on: its last %s show no change for the worse beyond their noise.", display.Count(in.LevelCommits, "commit"))
	}

	state := e.Ledger.State(in.Series.Track.ID)
	if state.Sensitivity > 0 {
		add("A regression of %s %s within %d commits, in about four cases out of five.", display.Share(state.Sensitivity), outcome, change.SensitivityCommits)
	}
	switch state.Flaky {
	case change.Spikes:
		add("It is flaky: its results have spikes.")
	case change.TwoValued:
		add("It is flaky: its results jump between two values.")
	}
	return why
}

// whyUnjudged returns nothing for a track in which steps are looked for.
func (e Explainer) whyUnjudged(t *ledger.Track, in triage.Inspection) string {
	switch {
	case ledger.IsPullRequest(t.Branch):
		return "A pull request has no steps. benchtail compare judges it."
	case e.judgingOf(t).Ignore:
		return "It is not judged: the configuration sets ignore for it."
	case in.Series == nil:
		return "It has no results on its branch: they were withdrawn, retracted, or removed by a force push."
	case e.History.View().Liveness().End(in.Series.Track, in.Series.Points[len(in.Series.Points)-1].Run) != history.Never:
		return "It is no longer measured. It waits for its next result."
	case in.Commits < minCommits:
		return fmt.Sprintf("It has %s, and waits for the %d that it takes to show a step.", display.Count(in.Commits, "commit"), minCommits)
	case in.Clamped:
		return "It is not judged: it is self time of 0, which is what is left where timers overlap. A real cost shows in " + t.ParentPhase + "."
	}
	return ""
}
