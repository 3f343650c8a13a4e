package alerting

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// maxListed is how many items the description of an alert names.
	maxListed = 5
	// shortRange is the most commits whose authors are named. In more, a name would say little.
	shortRange = 10
)

// incidentAlert describes the open steps of one verdict of an incident. It goes on
// counting as many workloads as it has before, since they did all change.
func (al *Alerter) incidentAlert(view *history.View, in *ledger.Incident, steps []*ledger.Step, workloads int) ledger.Alert {
	worst := al.worstByWorkload(steps)
	counted := steps
	if workloads > len(worst) {
		counted = in.Steps // The summary also speaks of steps that have closed.
	}
	typical := al.ledger.StandIn(ledger.TypicalStep(steps), counted)
	track, run, before := al.ledger.Track(worst[0].Track), al.ledger.Run(typical.Run), al.ledger.Run(typical.BaseRun)
	a := ledger.Alert{
		Family: series.IncidentOpenSteps, Value: float64(len(steps)), Since: run.Time, Workloads: max(workloads, len(worst)),
		Labels:       withLabels(nil, series.Suite, run.Suite, series.IncidentID, in.ID.String(), series.Verdict, typical.Verdict),
		DashboardURL: al.DashboardURL(track), TriageURL: strings.TrimSuffix(al.OwnURL, "/") + "/incidents/" + in.ID.String(),
		CompareURL: al.CompareURL(typical),
	}

	where := al.where(view, typical)
	var what string
	switch typical.Verdict {
	case series.VerdictRegression:
		if a.Name, what = series.AlertRegression, "got worse"; typical.Drift {
			a.Name, what, a.Labels[series.Kind] = series.AlertDrift, "slowly got worse", series.KindDrift
		}
	case series.VerdictEnvironment:
		a.Name, what, where = series.AlertEnvironment, "changed", "with the number of CPUs"
		if name := environment(view, run, before); name != "" {
			where = fmt.Sprintf("when %s took over from %s", name, environment(view, before, run))
		}
	default:
		return a
	}
	a.Summary = fmt.Sprintf("%s: %s %s %s", al.nameOf(run.Suite, run.Branch), display.Count(a.Workloads, "workload"), what, where)
	lines := make([]string, len(worst))
	for i, s := range worst[:min(len(worst), maxListed)] {
		lines[i] = al.describe(s)
	}
	a.Description = list(lines)
	if closed := a.Workloads - len(worst); closed > 0 {
		a.Description += fmt.Sprintf("; %d no longer open", closed)
	}
	if changes := al.ledger.ChangedDetails(typical); len(changes) > 0 {
		var words []string
		for _, c := range changes {
			words = append(words, display.DetailChange(c.Key, c.Before, c.After))
		}
		a.Description += ". Meanwhile, " + list(words)
	}
	if advice := al.Advice(typical); advice != "" {
		a.Description += ". " + advice
	}
	for _, s := range steps {
		if s.Alert == ledger.Alerting {
			a.Tracks = append(a.Tracks, s.Track)
		}
	}
	return a
}

// where says in which commits a step lies, or else in which release or when.
func (al *Alerter) where(view *history.View, s *ledger.Step) string {
	run := al.ledger.Run(s.Run)
	switch base, commit := al.ledger.Commits(s); {
	case commit != "" && base != "":
		where := "in " + display.Commit(base) + ".." + display.Commit(commit)
		if commits := view.Commits(s); commits[len(commits)-1].Subject != "" && !s.Drift {
			where += fmt.Sprintf(" (%s%s)", subjectOf(commits), authorsOf(commits))
		}
		return where
	case run.Tag != "":
		return "in " + run.Tag
	}
	return "at " + display.Time(time.UnixMilli(run.Time))
}

// worstByWorkload returns a step for each workload, the costliest first. It is that of the
// time, and of the total, if those have one.
func (al *Alerter) worstByWorkload(steps []*ledger.Step) []*ledger.Step {
	priority := func(s *ledger.Step) (rank int) {
		track := al.ledger.Track(s.Track)
		if track.Phase == result.TotalPhase {
			rank += 2
		}
		if track.Measure == result.Time {
			rank++
		}
		return rank
	}
	costs := make(map[*ledger.Step]float64, len(steps))
	for _, s := range steps {
		costs[s] = al.ledger.Cost(s)
	}
	steps = slices.Clone(steps)
	slices.SortStableFunc(steps, func(a, b *ledger.Step) int {
		return cmp.Or(cmp.Compare(priority(b), priority(a)), cmp.Compare(costs[b], costs[a]))
	})
	seen := map[[2]string]bool{}
	steps = slices.DeleteFunc(steps, func(s *ledger.Step) bool {
		track := al.ledger.Track(s.Track)
		key := [2]string{track.Group, track.Workload}
		again := seen[key]
		seen[key] = true
		return again
	})
	slices.SortStableFunc(steps, func(a, b *ledger.Step) int { return cmp.Compare(costs[b], costs[a]) })
	return steps
}

func (al *Alerter) describe(s *ledger.Step) string {
	track := al.ledger.Track(s.Track)
	text := fmt.Sprintf("%s %s → %s", display.Track(track.Track), display.Quantity(s.Before, track.Unit), display.Quantity(s.After, track.Unit))
	if change := display.Change(s.Before, s.After); change != "" {
		text += " (" + change + ")"
	}
	if s.Adjusted != 0 && math.Abs(s.After/s.Before-1-s.Adjusted) > math.Abs(s.Adjusted)/5 {
		text += ", or " + display.Change(1, 1+s.Adjusted) + " adjusted for noise"
	}
	if s.Phases[0].Phase != "" {
		text += ", most of all in " + s.Phases[0].Phase
	}
	return text + al.Functions.Clause(s)
}

func subjectOf(commits []gitlog.Commit) string {
	subject := fmt.Sprintf("%.200s", strings.ToValidUTF8(commits[len(commits)-1].Subject, "?"))
	if len(commits) > 1 {
		subject += ", and " + display.Count(len(commits)-1, "earlier commit")
	}
	return subject
}

// authorsOf names who wrote a short range, the latest first.
func authorsOf(commits []gitlog.Commit) string {
	if len(commits) > shortRange {
		return ""
	}
	var names []string
	for _, c := range slices.Backward(commits) {
		if name := fmt.Sprintf("%.50s", strings.ToValidUTF8(c.Author, "?")); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return ""
	}
	return ", by " + display.Some(names, maxListed)
}

// Advice says what makes a step's cause uncertain and which run would settle it, or nothing.
func (al *Alerter) Advice(s *ledger.Step) string {
	view, base, run := al.history.View(), al.ledger.Run(s.BaseRun), al.ledger.Run(s.Run)
	b := view.BranchOf(run)
	switch {
	case s.Verdict == series.VerdictEnvironment && base.Commit != "" && run.Commit != "" && b.Rank(base.ID) != b.Rank(run.ID):
		return fmt.Sprintf("The commit changed in the same run, so %[1]s..%[2]s may be the cause too. To tell, run %[1]s with %[3]s.",
			display.Commit(base.Commit), display.Commit(run.Commit), cmp.Or(environment(view, run, base), "the new number of CPUs"))
	case base.Branch != run.Branch && b.ForkGuessed:
		return fmt.Sprintf("Where %s left %s is guessed from the times. To be sure, push with --merge-base, or give the daemon a clone.", run.Branch, base.Branch)
	}
	return ""
}

// environment names a run's toolchain and machine where they differ from another's.
func environment(view *history.View, run, other *ledger.Run) string {
	own, others := view.Environment(&run.Labels), view.Environment(&other.Labels)
	var names []string
	if own.Toolchain() != others.Toolchain() {
		names = append(names, cmp.Or(run.Toolchain, "an unnamed toolchain"))
	}
	if own.Machine() != others.Machine() {
		names = append(names, cmp.Or(run.Machine, "an unnamed machine"))
	}
	return strings.Join(names, " on ")
}

func (al *Alerter) nameOf(suite, branch string) string {
	if branch == al.Config.DefaultBranch() {
		return suite
	}
	return suite + " (" + branch + ")"
}

// list joins the first items, each cut to a length that a label can hold.
func list(items []string) string {
	var first []string
	for _, item := range items[:min(len(items), maxListed)] {
		first = append(first, fmt.Sprintf("%.300s", strings.ToValidUTF8(item, "?")))
	}
	if len(items) > maxListed {
		first = append(first, fmt.Sprintf("and %d more", len(items)-maxListed))
	}
	return strings.Join(first, "; ")
}
