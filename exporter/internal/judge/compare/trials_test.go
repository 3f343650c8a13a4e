package compare

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
	"github.com/benchtail/benchtail/parsers/result"
)

var (
	trials    = flag.Int("trials", 0, "how many comparisons TestAllTrials makes of each kind")
	trialSeed = flag.Uint64("seed", 1, "the seed of the trials")
)

const (
	benchmarks = 2652
	planted    = 10
)

// A shape draws noise with a standard deviation of 1.
type shape struct {
	name string
	draw func(*rand.Rand) float64
}

var (
	normal = shape{"normal", (*rand.Rand).NormFloat64}
	skewed = shape{"skewed", func(r *rand.Rand) float64 { return r.ExpFloat64() - 1 }}
	// heavy is Student's t with 3 degrees of freedom.
	heavy = shape{"heavy", func(r *rand.Rand) float64 {
		return r.NormFloat64() / math.Hypot(r.NormFloat64(), math.Hypot(r.NormFloat64(), r.NormFloat64()))
	}}
)

// A design says what is measured. Between is the share of the variance that all
// repetitions of a run have in common.
type design struct {
	repetitions, history, headRuns int
	between                        float64
	// alike gives all benchmarks a noise of 2%.
	alike bool
}

func (d design) String() string {
	return fmt.Sprintf("repetitions=%d,history=%d,runs=%d,between=%v,alike=%v", d.repetitions, d.history, d.headRuns, d.between, d.alike)
}

// sides makes benchmarks whose noise is from 0.5% to 5%. In the head, the first
// few are slower by five times their noise.
func (d design) sides(r *rand.Rand, noise shape) (base, head Side) {
	for i := range benchmarks {
		level, sigma := math.Exp(r.Float64()*10-15), 0.005*math.Pow(10, r.Float64())
		if d.alike {
			sigma = 0.02
		}
		measure := func(shift float64) Run {
			shift += math.Sqrt(d.between) * noise.draw(r)
			values := make([]float64, d.repetitions)
			for j := range values {
				values[j] = level * max(1+sigma*(shift+math.Sqrt(1-d.between)*noise.draw(r)), 0.1)
			}
			if slices.Sort(values); len(values) == 1 {
				return Run{Value: values[0]}
			}
			return Run{Value: quantile(values, 0.5), Repetitions: values}
		}
		b, h, shift := timed(fmt.Sprint("same", i), measure(0)), timed(fmt.Sprint("same", i)), 0.0
		if i < planted {
			b.Workload, shift = fmt.Sprint("planted", i), 5
			h.Workload = b.Workload
		}
		for range d.headRuns {
			h.Runs = append(h.Runs, measure(shift))
		}
		for run := range d.history {
			b.History = append(b.History, Point{Run: int64(run), Value: measure(0).Value})
		}
		base.Series, head.Series = append(base.Series, b), append(head.Series, h)
	}
	return base, head
}

// try returns the share of comparisons with a false regression, and the shares of
// the planted changes that were found and that were left unjudged.
func (d design) try(t *testing.T, noise shape, n int) (alarms, found, unjudged float64) {
	r := rand.New(rand.NewPCG(*trialSeed, 0))
	for range n {
		base, head := d.sides(r, noise)
		alarm := 0.0
		for _, row := range compared(t, base, head).Comparisons[0].Rows {
			switch isReal := strings.HasPrefix(row.Workload, "planted"); {
			case isReal && row.Verdict == Slower:
				found++
			case isReal && row.Verdict == Unjudged:
				unjudged++
			case row.Verdict == Slower:
				alarm = 1
			}
		}
		alarms += alarm
	}
	return alarms / float64(n), found / float64(n*planted), unjudged / float64(n*planted)
}

func TestThousandsOfUnchangedBenchmarksHideNoChangeAndRaiseNoAlarm(t *testing.T) {
	t.Parallel()
	for d, n := range map[design]int{{10, 0, 1, 0, false}: 10, {5, 20, 1, 0, false}: 3} {
		// Even at a true 5%, one alarm in so few is no surprise.
		if alarms, found, _ := d.try(t, normal, n); math.Round(alarms*float64(n)) > 1 || found < 0.9 {
			t.Errorf("%v: %.0f%% false alarms, %.0f%% found", d, 100*alarms, 100*found)
		}
	}
}

func TestNoiseThatRepetitionsDoNotShowRaisesNoAlarm(t *testing.T) {
	t.Parallel()
	for d, noise := range map[design]shape{{10, 0, 1, 0.5, false}: normal, {1, 30, 1, 0, false}: heavy} {
		if alarms, _, _ := d.try(t, noise, 3); alarms > 0.5 {
			t.Errorf("%v, %s: %.0f%% false alarms", d, noise.name, 100*alarms)
		}
	}
}

// A tally pools the false alarms of several kinds of trial, since it takes thousands to tell a rate from twice that rate.
type tally struct {
	mu             sync.Mutex
	alarms, trials float64
}

func (a *tally) add(rate float64, trials int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.alarms, a.trials = a.alarms+rate*float64(trials), a.trials+float64(trials)
}

// check fails halfway between the promised rate and twice that. Only half of all false changes are regressions.
func (a *tally) check(t *testing.T) {
	t.Helper()
	const promised = change.FalseAlarms / 2
	if t.Logf("%.1f%% of %.0f trials have a false regression", 100*a.alarms/a.trials, a.trials); a.alarms > 1.5*promised*a.trials {
		t.Error("that is too many")
	}
}

// TestAllTrials gives the numbers in docs/compare.md.
func TestAllTrials(t *testing.T) {
	if *trials == 0 {
		t.Skip("it takes minutes: set -trials")
	}
	var all tally
	t.Cleanup(func() { all.check(t) })
	for _, d := range []design{
		{5, 0, 1, 0, true}, {5, 0, 1, 0, false}, {10, 0, 1, 0, false}, {10, 0, 1, 0.5, false},
		{1, 30, 1, 0, false}, {1, 30, 2, 0, false}, {5, 30, 1, 0, false}, {5, 30, 1, 0.5, false},
	} {
		for _, noise := range []shape{normal, skewed, heavy} {
			t.Run(fmt.Sprint(d, ",", noise.name), func(t *testing.T) {
				t.Parallel()
				alarms, found, unjudged := d.try(t, noise, *trials)
				t.Logf("%v %s: %.1f%% false alarms, %.1f%% found, %.1f%% unjudged", d, noise.name, 100*alarms, 100*found, 100*unjudged)
				// The promise needs a history if whole runs have outliers.
				if d.history > 0 || d.between == 0 || noise.name == normal.name {
					all.add(alarms, *trials)
				}
			})
		}
	}
}

func timed(workload string, runs ...Run) Series {
	key := result.Key{Workload: workload, Phase: result.TotalPhase, Measure: result.Time}
	return Series{Track: result.Track{Key: key}, Unit: result.Seconds, Better: result.Lower, Runs: runs}
}

func compared(t *testing.T, sides ...Side) *Report {
	t.Helper()
	report, err := Sides(t.Context(), sides...)
	if err != nil {
		t.Fatal(err)
	}
	return report
}
