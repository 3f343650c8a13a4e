package page

import (
	"fmt"
	"html/template"
	"math"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"commit": display.Commit, "count": display.Count, "quantity": display.Quantity, "track": display.Track,
		"link": link, "webURL": webURL, "workload": workloadName, "runner": runner, "branch": branchName,
		"date": date, "minus": minus, "margin": margin, "millis": time.UnixMilli,
		"percent": func(ratio float64) string { return fmt.Sprintf("%.0f%%", 100*ratio) },
	}
}

// minus gives a signed figure a sign as wide as a plus.
func minus(figure string) string { return strings.Replace(figure, "-", "−", 1) }

func margin(ratio float64) string { return fmt.Sprintf("±%.1f%%", 100*ratio) }

func date(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") }

func workloadName(k result.Key) string { return strings.TrimSpace(k.Group + " " + k.Workload) }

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

// The tones of a delta, which are both a word beside it and its class.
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

// size ranks changes so that a halving is as large as a doubling.
func size(before, after float64) float64 {
	switch {
	case before == after:
		return 0
	case before*after <= 0: // There is no ratio. It counts as somewhat more than a doubling.
		return 1
	}
	return math.Abs(math.Log(after / before))
}

// leastMove is the smallest change that gets a tone, however quiet its track.
const leastMove = 0.01

// move judges a change in one of n tracks that are shown together: the more
// there are, the further noise alone takes one of them.
func (s *Site) move(t *ledger.Track, before, after float64, n int) (d delta, beyondNoise bool) {
	standing, _ := s.Ledger.State(t.ID)
	sigmas := math.Sqrt2 * max(2.5, math.Sqrt(2*math.Log(float64(n)))) // Both sides have noise.
	if size(before, after) < max(leastMove, sigmas*standing.Noise) {
		return newDelta(before, after, ""), false
	}
	switch direction := s.Triage.JudgingOf(t).Better; {
	case direction == result.UnknownDirection:
		return newDelta(before, after, ""), true
	case (direction == result.Lower) == (after > before):
		return newDelta(before, after, worse), true
	}
	return newDelta(before, after, better), true
}
