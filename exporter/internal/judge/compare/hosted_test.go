package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
)

// A runs function returns the noise of n runs, in logarithms, with a column for each benchmark.
type runs func(r *rand.Rand, n int) [][]float64

// generated gives 8 benchmarks noise of their own, and noise that they share.
func generated(own shape, ownSize, sharedSize float64) runs {
	return func(r *rand.Rand, n int) (rows [][]float64) {
		for range n {
			row, slow := make([]float64, 8), sharedSize*own.draw(r)
			for j := range row {
				row[j] = slow*(0.5+float64(j%3)/2) + ownSize*own.draw(r)
			}
			rows = append(rows, row)
		}
		return rows
	}
}

// pullRequest makes a base with 60 earlier runs, and a head whose benchmarks are changed by some factors.
func (noise runs) pullRequest(r *rand.Rand, headRuns int, factors ...float64) (base, head Side) {
	rows := noise(r, change.NoiseRuns+1+headRuns)
	first := r.IntN(len(rows[0]))
	for k := range rows[0] {
		j, factor := (first+k)%len(rows[0]), 1.0
		if k < len(factors) {
			factor = factors[k]
		}
		b, h := timed(fmt.Sprint("w", k)), timed(fmt.Sprint("w", k))
		for i, row := range rows {
			switch value := math.Exp(row[j]); {
			case i < change.NoiseRuns:
				b.History = append(b.History, Point{Run: int64(i), Value: value})
			case i == change.NoiseRuns:
				b.Runs = []Run{{Value: value}}
			default:
				h.Runs = append(h.Runs, Run{Value: factor * value})
			}
		}
		base.Series, head.Series = append(base.Series, b), append(head.Series, h)
	}
	return base, head
}

// rates returns the shares of n pull requests in which the first benchmark is slower, in which another
// is, and in which the gate cannot judge.
func (noise runs) rates(t *testing.T, n, headRuns int, factors ...float64) (first, other, inconclusive float64) {
	r := rand.New(rand.NewPCG(*trialSeed, 1))
	for range n {
		base, head := noise.pullRequest(r, headRuns, factors...)
		report, slower := compared(t, base, head), map[bool]float64{}
		for _, row := range report.Comparisons[0].Rows {
			if row.Verdict == Slower {
				slower[row.Workload == "w0" && len(factors) > 0] = 1
			}
		}
		if first, other = first+slower[true], other+slower[false]; report.Inconclusive(false) != nil {
			inconclusive++
		}
	}
	return first / float64(n), other / float64(n), inconclusive / float64(n)
}

func TestQuietPullRequestsSeldomFail(t *testing.T) {
	t.Parallel()
	const each = 600
	var all tally
	for _, noise := range []runs{generated(normal, 0.02, 0), generated(heavy, 0.02, 0), generated(heavy, 0.02, 0.05)} {
		_, alarms, _ := noise.rates(t, each, 1)
		all.add(alarms, each)
	}
	all.check(t)
}

func TestSharedNoiseHidesNoChangeAndMirrorsNone(t *testing.T) {
	t.Parallel()
	noise := generated(normal, 0.015, 0.08)
	if found, _, inconclusive := noise.rates(t, 50, 1, 1.2); found < 0.6 || inconclusive > 0.1 {
		t.Errorf("one slower benchmark is found in %.2f, and %.2f are inconclusive", found, inconclusive)
	}
	if _, mirrored, _ := noise.rates(t, 100, 1, 0.5, 0.5, 0.5); mirrored > 0.08 {
		t.Errorf("faster peers make a benchmark slower in %.2f", mirrored)
	}
}

func TestTheRerunsThatItAsksForSettleIt(t *testing.T) {
	t.Parallel()
	noise, asked, settled := generated(normal, 0.1, 0), 0, 0
	for seed := range uint64(30) {
		base, head := noise.pullRequest(rand.New(rand.NewPCG(seed, 2)), 1)
		for _, row := range compared(t, base, head).Comparisons[0].Rows {
			if row.Workload != "w0" || row.Reruns == 0 {
				continue
			}
			// The same seed gives the same history and first run.
			base, head := noise.pullRequest(rand.New(rand.NewPCG(seed, 2)), 1+row.Reruns)
			if asked++; compared(t, base, head).Inconclusive(false) == nil {
				settled++
			}
		}
	}
	if asked < 25 || 4*settled < 3*asked {
		t.Errorf("reruns were asked for %d times, and settled %d", asked, settled)
	}
}

func TestTrialsOnHostedRunners(t *testing.T) {
	tables, _ := filepath.Glob("../../../../../shared/corpus/noise/*.csv")
	if len(tables) == 0 || *trials == 0 {
		t.Skip("it needs -trials, and tables of real noise that cannot be distributed with this project")
	}
	var mean [6]float64
	for _, name := range tables {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		var all [][]float64
		for line := range strings.FieldsSeq(string(text)) {
			var row []float64
			for field := range strings.SplitSeq(line, ",") {
				x, _ := strconv.ParseFloat(field, 64)
				row = append(row, x)
			}
			all = append(all, row)
		}
		noise := runs(func(r *rand.Rand, n int) (rows [][]float64) {
			for _, i := range r.Perm(len(all))[:n] {
				rows = append(rows, all[i])
			}
			return rows
		})
		_, alarms, inconclusive := noise.rates(t, *trials, 1)
		_, rerunAlarms, rerunInconclusive := noise.rates(t, *trials, 3)
		found, _, _ := noise.rates(t, *trials, 1, 1.2)
		rerunFound, _, _ := noise.rates(t, *trials, 3, 1.2)
		rates := []float64{alarms, inconclusive, found, rerunAlarms, rerunInconclusive, rerunFound}
		for i, rate := range rates {
			mean[i] += rate / float64(len(tables))
		}
		t.Logf("%s: %.3f", filepath.Base(name), rates)
	}
	if t.Logf("false, inconclusive and found with one run, and with three: %.3f", mean); max(mean[0], mean[3]) > change.FalseAlarms {
		t.Error("too many false alarms")
	}
}
