package compare

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/benchtail/benchtail/parsers/result"
)

func side(name string, series ...Series) Side {
	return Side{Source: Source{Name: name}, Series: series}
}

func repeated(values ...float64) Run {
	slices.Sort(values)
	return Run{Value: quantile(values, 0.5), Repetitions: values}
}

// around returns five repetitions within 0.2% of a value.
func around(v float64) Run { return repeated(v*0.998, v*0.999, v, v*1.001, v*1.002) }

func once(values ...float64) (runs []Run) {
	for _, v := range values {
		runs = append(runs, Run{Value: v})
	}
	return runs
}

func TestVerdicts(t *testing.T) {
	noisy := slices.Repeat([]float64{100, 103, 98, 101, 97, 102, 99, 100}, 3)
	quiet := slices.Repeat([]float64{100, 100.3, 99.8, 100.1, 99.7, 100.2, 99.9, 100}, 3)
	flat := slices.Repeat([]float64{100}, 8)
	count := func(s *Series) { s.Unit = result.Items }
	for name, tc := range map[string]struct {
		base, head []Run
		history    []float64
		change     func(*Series)
		want       Verdict
		reason     string
	}{
		"one sample":           {base: once(100), head: once(200), want: Unjudged, reason: reasonOneSample},
		"two runs against one": {base: once(100, 100), head: once(200), want: Unjudged, reason: reasonShort},
		"repetitions":          {base: []Run{around(100)}, head: []Run{around(103)}, want: Slower},
		"the same":             {base: []Run{around(100)}, head: []Run{around(100.1)}, want: Unchanged},
		"too few repetitions":  {base: []Run{repeated(90, 110)}, head: []Run{repeated(105, 130)}, want: Unjudged, reason: reasonFew},
		"a stray repetition": {base: []Run{repeated(100, 101, 99, 100, 102, 98, 100, 400)},
			head: []Run{repeated(110, 111, 109, 110, 112, 108, 110, 111)}, want: Slower},
		"higher is better":     {base: []Run{around(100)}, head: []Run{around(103)}, change: func(s *Series) { s.Better = result.Higher }, want: Faster},
		"no direction":         {base: []Run{around(100)}, head: []Run{around(103)}, change: func(s *Series) { s.Better = "" }, want: Changed},
		"below min_change":     {base: []Run{around(100)}, head: []Run{around(103)}, change: func(s *Series) { s.MinChange = 0.05 }, want: Unchanged},
		"below the least size": {base: []Run{around(100)}, head: []Run{around(103)}, change: func(s *Series) { s.MinAbsoluteChange = 4 }, want: Unchanged},
		"a harness's spread":   {base: []Run{{Value: 100, Spread: 0.01}}, head: []Run{{Value: 110, Spread: 0.01}}, want: Slower},
		"reruns":               {base: once(100, 101, 99), head: once(110, 111, 109), want: Slower},
		"reruns that disagree": {base: []Run{around(100)}, head: []Run{around(99.9), around(110), around(110)}, want: Unjudged, reason: reasonOverlap},

		"tight repetitions in a noisy history": {base: []Run{around(100)}, head: []Run{around(103)}, history: noisy, want: Unchanged},
		"one sample in a quiet history":        {base: once(100), head: once(103), history: quiet, want: Slower},
		"a lucky base":                         {base: once(95), head: once(102), history: noisy, want: Unchanged},
		"a step at the base":                   {base: once(120), head: once(120.1), history: quiet, want: Unchanged},
		"a step at the base, undone":           {base: once(80), head: once(100), history: quiet, want: Slower},
		"a step long ago":                      {base: once(100), head: once(103), history: slices.Concat(slices.Repeat([]float64{50}, 5), quiet), want: Slower},
		"a commit that was reverted":           {base: once(100), head: once(103), history: slices.Concat(quiet, []float64{900}, quiet), want: Slower},
		"an exact counter":                     {base: once(100), head: once(101), history: flat, change: count, want: Slower},
		"a first allocation":                   {base: []Run{repeated(0, 0)}, head: []Run{repeated(1, 1)}, change: count, want: Slower},
		"a tick of a coarse timer":             {base: []Run{{Value: 100, Spread: 0.01}}, head: once(101), history: flat, want: Unchanged},
		"below zero":                           {base: []Run{around(-100)}, head: []Run{around(-90)}, want: Slower},
	} {
		base, head := timed("w", tc.base...), timed("w", tc.head...)
		for i, v := range tc.history {
			base.History = append(base.History, Point{Run: int64(i), Value: v})
		}
		if tc.change != nil {
			tc.change(&base)
			tc.change(&head)
		}
		if row := compared(t, side("a", base), side("b", head)).Comparisons[0].Rows[0]; row.Verdict != tc.want || row.Reason != tc.reason {
			t.Errorf("%s: got %q (%s), want %q (%s)", name, row.Verdict, row.Reason, tc.want, tc.reason)
		}
	}
}

func summarise(c Comparison) (rows []string) {
	for _, row := range c.Rows {
		text := fmt.Sprint(row.Verdict, " ", row.Name())
		for _, p := range row.Phases {
			text += fmt.Sprintf(", %s %.1f", p.Phase, p.Share)
		}
		rows = append(rows, text)
	}
	return rows
}

func TestPairing(t *testing.T) {
	on := func(workload, toolchain, machine string, value float64) Series {
		s := timed(workload, around(value))
		s.Suite, s.Toolchain, s.Machine = machine, toolchain, machine
		return s
	}
	ignored := on("ignored", "gcc", "new", 9)
	ignored.Ignore = true
	got := summarise(compared(t,
		side("a", on("matrix", "gcc", "old", 1), on("matrix", "clang", "old", 2), on("single", "gcc", "old", 1), on("gone", "gcc", "old", 1), on("ignored", "gcc", "old", 1)),
		side("b", on("matrix", "clang", "new", 2), on("matrix", "gcc", "new", 2), on("single", "tcc", "new", 3), on("added", "gcc", "new", 1), ignored),
	).Comparisons[0])
	if diff := cmp.Diff([]string{"slower single", "slower matrix (gcc)", "missing gone", "new added", "unchanged matrix (clang)"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestPhases(t *testing.T) {
	tree := func(workload string, parse, check, emit float64) (series []Series) {
		add := func(phase, parent string, value float64) {
			s := timed(workload, around(value))
			s.Phase, s.ParentPhase = phase, parent
			series = append(series, s)
		}
		add("total", "", parse+check+emit)
		add("front", "total", parse+check)
		add("front/parse", "front", parse)
		add("front/check", "front", check)
		add("emit", "total", emit)
		add("outside", "", check)
		return series
	}
	c := compared(t,
		side("a", slices.Concat(tree("grown", 10, 10, 10), tree("shifted", 10, 10, 10))...),
		side("b", slices.Concat(tree("grown", 10, 18, 12), tree("shifted", 15, 10, 5))...),
	).Comparisons[0]
	if diff := cmp.Diff([]string{
		"slower grown, front/check 0.8, emit 0.2", "slower shifted front, front/parse 1.0", "faster shifted emit", "unchanged shifted",
	}, summarise(c)); diff != "" {
		t.Error(diff)
	}
	if g := c.Geomeans[0]; g.Workloads != 2 || math.Abs(g.Delta-(math.Sqrt(40.0/30)-1)) > 1e-9 {
		t.Errorf("the geometric mean is %+v", g)
	}
}

func TestAChangeOfEveryBenchmarkIsNotTakenAsNoise(t *testing.T) {
	var base, head Side
	for i := range 300 {
		base.Series = append(base.Series, timed(fmt.Sprint(i), around(1)))
		head.Series = append(head.Series, timed(fmt.Sprint(i), around(1.03+float64(i)/1000)))
	}
	if n := compared(t, base, head).Regressions(); n != 300 {
		t.Errorf("got %d regressions of 300", n)
	}
}

func TestInconclusive(t *testing.T) {
	a, b := timed("a", around(1)), timed("b", around(1))
	counter := timed("c", repeated(1, 1))
	counter.Measure, counter.Unit = result.Allocations, result.Items
	half := side("head", a, b, counter)
	half.Incomplete = "it has 1 of 2 shards"
	for want, head := range map[string]Side{
		"<nil>":        side("head", a, b),
		"1 of 2":       half,
		"in common":    side("head", timed("other", around(1))),
		"lacks 2":      side("head", a),
		"cannot judge": side("head", timed("a", repeated(0.5, 2)), counter),
	} {
		if got := fmt.Sprint(compared(t, side("base", a, b, counter), head).Inconclusive(false)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnyFiniteNumbersMakeAReport(t *testing.T) {
	number := rapid.OneOf(rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64), rapid.SampledFrom([]float64{0, 1, 2, math.MaxFloat64, 5e-324}))
	series := rapid.Custom(func(t *rapid.T) Series {
		s := timed(rapid.SampledFrom([]string{"a", "b"}).Draw(t, "workload"))
		for range rapid.IntRange(1, 3).Draw(t, "runs") {
			s.Runs = append(s.Runs, Run{Value: number.Draw(t, "value"), Spread: math.Abs(number.Draw(t, "spread")), Repetitions: rapid.SliceOfN(number, 0, 9).Draw(t, "repetitions")})
		}
		for i, v := range rapid.SliceOfN(number, 0, 20).Draw(t, "history") {
			s.History = append(s.History, Point{Run: int64(i), Value: v})
		}
		return s
	})
	rapid.Check(t, func(r *rapid.T) {
		report := compared(t, side("a", rapid.SliceOfN(series, 0, 3).Draw(r, "base")...), side("b", rapid.SliceOfN(series, 0, 3).Draw(r, "head")...))
		if _, err := json.Marshal(report); err != nil || report.Text(true) == "" || report.Markdown() == "" {
			r.Fatal(err)
		}
	})
}

func TestTheGateWantsMostTimesJudged(t *testing.T) {
	for unjudged, passes := range map[int]bool{4: true, 5: false, 9: false} {
		var series []Series
		for i := range 10 {
			if series = append(series, timed(fmt.Sprint(i), around(1))); i < unjudged {
				series[i].Runs = once(1)
			}
		}
		if err := compared(t, side("a", series...), side("b", series...)).Inconclusive(false); (err == nil) != passes {
			t.Errorf("with %d of 10 unjudged: %v", unjudged, err)
		}
	}
}

func TestTheGateFailsARunAgainstItself(t *testing.T) {
	base, head := side("main", timed("w", around(1))), side("r2", timed("w", around(1)))
	base.RunIDs, head.RunIDs = []string{"r1", "r2"}, []string{"r2"}
	if err := compared(t, base, head).Inconclusive(true); !strings.Contains(fmt.Sprint(err), "a run in common") {
		t.Errorf("got %v", err)
	}
}

func TestAChangeThatCountsReachesItsThreshold(t *testing.T) {
	// The means are 17% apart, and the medians 6%.
	low, high := timed("w", repeated(85, 86, 100, 100, 100, 101, 101)), timed("w", repeated(105, 105, 106, 106, 120, 121, 122))
	for want, pair := range map[Verdict][2]Series{Slower: {low, high}, Faster: {high, low}} {
		row := compared(t, side("a", pair[0]), side("b", pair[1])).Comparisons[0].Rows[0]
		if row.Verdict != want || row.Threshold <= 0 || row.Threshold > math.Abs(*row.Delta) {
			t.Errorf("got %s by %s with a threshold of %v, want %s", row.Verdict, row.Change(), row.Threshold, want)
		}
	}
}
