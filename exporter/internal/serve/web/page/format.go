package page

import (
	"fmt"
	"html/template"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

func templateFunctions() template.FuncMap {
	return template.FuncMap{
		"commit": display.Commit, "count": display.Count, "quantity": display.Quantity, "track": trackName,
		"phase": phaseName, "phaseShare": display.PhaseShare, "join": strings.Join, "sinkState": sinkState,
		"link": link, "profile": profileLink, "webURL": webURL, "workload": workloadName, "runner": runner, "branch": branchName,
		"date": date, "minus": minus, "margin": margin, "millis": time.UnixMilli, "share": display.Share,
		"change":  func(fraction float64) string { return minus(display.Change(1, 1+fraction)) },
		"percent": func(ratio float64) string { return fmt.Sprintf("%.0f%%", 100*ratio) },
	}
}

// minus replaces a number's hyphen with a minus sign, which is as wide as a plus.
func minus(number string) string { return strings.Replace(number, "-", "−", 1) }

func margin(ratio float64) string { return fmt.Sprintf("±%.1f%%", 100*ratio) }

func date(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") }

func workloadName(k result.Key) string { return strings.TrimSpace(k.Group + " " + k.Workload) }

// phaseName writes the part of a phase that none of its own phases covers in plain words.
func phaseName(phase string) string {
	return strings.ReplaceAll(phase, result.SelfPhase, "(outside its phases)")
}

func trackName(t result.Track) string {
	t.Phase = phaseName(t.Phase)
	return display.Track(t)
}

func runner(toolchain, machine string) string {
	if toolchain == "" || machine == "" {
		return toolchain + machine
	}
	return toolchain + " on " + machine
}

func branchName(branch string) string {
	if number, ok := strings.CutPrefix(branch, result.PullRequestPrefix); ok {
		return "pull request " + number
	}
	return branch
}

// The tones of a delta. Each is both the word shown beside it and its CSS class.
const (
	worse  = "worse"
	better = "better"
)

// A delta is a change as it is shown. Tone is empty if it is neither worse nor better.
type delta struct{ Text, Tone string }

func (d delta) String() string {
	if d.Tone == "" {
		return d.Text
	}
	if d.Text == fromZero {
		return d.Tone + ", " + d.Text
	}
	return d.Text + " " + d.Tone
}

const fromZero = "from 0"

func newDelta(before, after float64, tone string) delta {
	switch text := display.Change(before, after); {
	case before == after || text == "-0.0%" || text == "+0.0%":
		return delta{"0.0%", tone}
	case text == "":
		return delta{fromZero, tone}
	default:
		return delta{minus(text), tone}
	}
}

func stepDelta(s *ledger.Step) delta {
	return newDelta(s.Before, s.After, toneOf(s.Verdict))
}

func toneOf(verdict string) string {
	switch verdict {
	case series.VerdictRegression:
		return worse
	case series.VerdictImprovement:
		return better
	}
	return ""
}

// judgeChange judges a change in one of n tracks that are shown together. The more
// tracks there are, the larger it must be, since noise alone moves one of them
// further. It gets a tone only if the track's noise is known.
func (s *Site) judgeChange(t *ledger.Track, before, after float64, n int) (d delta, moved bool) {
	state, judging := s.Ledger.State(t.ID), s.Config.JudgingOf(&t.Track, s.Ledger.MeasureOf(t).Better)
	noise := change.SumOfSquares{Sum: state.SumOfSquares, DF: state.DF}
	moved = change.Matters(before, after, judging.MinChange, judging.MinAbsoluteChange)
	if !moved || !noise.Known() || !change.Significant(before, after, noise, n) {
		return newDelta(before, after, ""), moved && !noise.Known()
	}
	return newDelta(before, after, toneOf(change.Verdict(before, after, judging.Better))), true
}
