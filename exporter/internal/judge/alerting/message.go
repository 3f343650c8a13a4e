package alerting

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// mostListed is how many items the description of an alert names.
const mostListed = 5

// incidentAlert describes the open steps of one verdict of an incident.
func (t *Alerter) incidentAlert(in *ledger.Incident, steps []*ledger.Step) ledger.Alert {
	worst := t.worstByWorkload(steps)
	typical := ledger.TypicalStep(steps)
	track, run, before := t.ledger.Track(worst[0].Track), t.ledger.Run(typical.Run), t.ledger.Run(typical.BaseRun)
	base, commit := t.ledger.Commits(typical)
	a := ledger.Alert{
		Family: series.IncidentOpenSteps, Value: float64(len(steps)), Since: run.Time,
		Labels:       withLabels(t.judgingOf(track).AlertLabels, series.Suite, run.Suite, series.IncidentID, in.ID.String(), series.Verdict, typical.Verdict),
		DashboardURL: t.DashboardURL(track), TriageURL: strings.TrimSuffix(t.OwnURL, "/") + "/incidents/" + in.ID.String(),
		CompareURL: t.CompareURL(typical),
	}

	where := "at " + display.Time(time.UnixMilli(run.Time))
	switch {
	case commit != "" && base != "":
		where = "in " + display.Commit(base) + ".." + display.Commit(commit)
		if commits := t.history.Commits(typical); commits[len(commits)-1].Subject != "" && !typical.Drift {
			where += fmt.Sprintf(" (%s)", subjectOf(commits))
		}
	case run.Tag != "":
		where = "in " + run.Tag
	}
	var what string
	switch typical.Verdict {
	case series.VerdictRegression:
		if a.Name, what = series.AlertRegression, "got worse"; typical.Drift {
			a.Name, what, a.Labels[series.Kind] = series.AlertDrift, "slowly got worse", series.KindDrift
		}
	case series.VerdictEnvironment:
		a.Name, what, where = series.AlertEnvironment, "changed", fmt.Sprintf("when %s took over from %s", environment(run, before), environment(before, run))
	default:
		return a
	}
	a.Summary = fmt.Sprintf("%s: %s %s %s", t.nameOf(run.Suite, run.Branch), display.Count(len(worst), "workload"), what, where)
	lines := make([]string, len(worst))
	for i, s := range worst[:min(len(worst), mostListed)] {
		lines[i] = t.describe(s)
	}
	a.Description = list(lines)
	return a
}

// worstByWorkload returns a step for each workload, the largest change first. It
// is the total's if that has one: a small phase may double and cost nothing.
func (t *Alerter) worstByWorkload(steps []*ledger.Step) []*ledger.Step {
	standing := func(s *ledger.Step) (rank int) {
		track := t.ledger.Track(s.Track)
		if track.Phase == result.TotalPhase {
			rank += 2
		}
		if track.Measure == result.Time {
			rank++
		}
		return rank
	}
	size := func(s *ledger.Step) float64 { return change.Size(s.Before, s.After) }
	steps = slices.Clone(steps)
	slices.SortStableFunc(steps, func(a, b *ledger.Step) int {
		return cmp.Or(cmp.Compare(standing(b), standing(a)), cmp.Compare(size(b), size(a)))
	})
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(steps, func(s *ledger.Step) bool {
		track := t.ledger.Track(s.Track)
		key := [2]string{track.Group, track.Workload}
		again := seen[key]
		seen[key] = true
		return again
	})
}

func (t *Alerter) describe(s *ledger.Step) string {
	track := t.ledger.Track(s.Track)
	text := fmt.Sprintf("%s %s → %s", display.Track(track.Track), display.Quantity(s.Before, track.Unit), display.Quantity(s.After, track.Unit))
	if change := display.Change(s.Before, s.After); change != "" {
		text += " (" + change + ")"
	}
	if s.Phases[0].Phase != "" {
		text += ", most of all in " + s.Phases[0].Phase
	}
	return text
}

func subjectOf(commits []gitlog.Commit) string {
	subject := fmt.Sprintf("%.200s", strings.ToValidUTF8(commits[len(commits)-1].Subject, "?"))
	if len(commits) > 1 {
		subject += ", and " + display.Count(len(commits)-1, "earlier commit")
	}
	return subject
}

// environment names a run's toolchain and machine where they differ from another's.
func environment(run, other *ledger.Run) string {
	var names []string
	if run.Toolchain != other.Toolchain {
		names = append(names, cmp.Or(run.Toolchain, "an unnamed toolchain"))
	}
	if run.Machine != other.Machine {
		names = append(names, cmp.Or(run.Machine, "an unnamed machine"))
	}
	return strings.Join(names, " on ")
}

func (t *Alerter) nameOf(suite, branch string) string {
	if branch == t.Config.DefaultBranch() {
		return suite
	}
	return suite + " (" + branch + ")"
}

// list joins the first items, each cut to a length that a label can hold.
func list(items []string) string {
	var first []string
	for _, item := range items[:min(len(items), mostListed)] {
		first = append(first, fmt.Sprintf("%.300s", strings.ToValidUTF8(item, "?")))
	}
	if len(items) > mostListed {
		first = append(first, fmt.Sprintf("and %d more", len(items)-mostListed))
	}
	return strings.Join(first, "; ")
}

// DashboardURL returns the address of a track's dashboard.
func (t *Alerter) DashboardURL(track *ledger.Track) string {
	variables := url.Values{}
	for _, name := range []string{series.Suite, series.Branch, series.Group, series.Workload, series.Measure} {
		if value, _ := selector.TrackLabel(&track.Track, name); value != "" {
			variables.Set("var-"+name, value)
		}
	}
	if track.Phase != result.TotalPhase {
		variables.Set("var-"+series.Phase, track.Phase)
	}
	return strings.TrimSuffix(t.GrafanaURL, "/") + "/d/" + series.WorkloadDashboard + "?" + variables.Encode()
}

// ciRun finds the repository's address in that of a GitHub or GitLab run.
var ciRun = regexp.MustCompile(`^(https?://.+?)(?:/actions/runs|(/-)/pipelines)/\d+`)

// CompareURL returns the address of a step's range in its repository, if known.
func (t *Alerter) CompareURL(s *ledger.Step) string {
	base, commit := t.ledger.Commits(s)
	if base == "" || commit == "" {
		return ""
	}
	run := t.ledger.Run(s.Run)
	template := t.Config.RepositoryOf(run.Suite).CompareURL
	if match := ciRun.FindStringSubmatch(run.URL); template == "" && match != nil {
		template = match[1] + match[2] + "/compare/{base}...{commit}"
	}
	return strings.NewReplacer("{base}", url.PathEscape(base), "{commit}", url.PathEscape(commit)).Replace(template)
}
