package bisect_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/runner/bisect"
	"github.com/benchtail/benchtail/parsers/result"
)

// A machine measures commits 0 to 40 of two benchmarks, which the runners found 30% slower.
type machine struct {
	noise  float64
	a, b   func(commit int) float64
	broken []int
}

func from(culprit int) func(int) float64 {
	return func(commit int) float64 { return 1 + 0.3*float64(min(commit/culprit, 1)) }
}

func (m machine) search(t *testing.T, seed uint64) (f bisect.Finding, runs int, err error) {
	random := rand.New(rand.NewPCG(seed, 1))
	s := bisect.Search{MaxRuns: 10, Report: func(string, ...any) {}}
	for commit := range 41 {
		s.Commits = append(s.Commits, fmt.Sprint(commit))
	}
	for _, name := range []string{"BenchmarkA-8", "BenchmarkB-8"} {
		s.Steps = append(s.Steps, api.Step{ID: name, Track: api.Track{Workload: name, Phase: "total", Measure: "time"}, Unit: result.Seconds, Before: 100, After: 130})
	}
	s.Measure = func(_ context.Context, name string) ([]result.Run, error) {
		commit, _ := strconv.Atoi(name)
		if runs++; slices.Contains(m.broken, commit) {
			return nil, bisect.ErrSkip
		}
		sample := func(name string, level float64) result.Sample {
			return result.Sample{Key: result.Key{Workload: name, Phase: "total", Measure: "time"}, Value: 7 * level * (1 + m.noise*random.NormFloat64())}
		}
		return []result.Run{{Samples: []result.Sample{sample("BenchmarkA-2", m.a(commit)), sample("BenchmarkB-2", m.b(commit))}}}, nil
	}
	f, err = s.Run(t.Context())
	return f, runs, err
}

func TestNoiseCostsRunsAndSeldomBlamesAnotherCommit(t *testing.T) {
	const trials = 200
	for noise, least := range map[float64]int{0: trials, 0.02: trials, 0.05: 195, 0.1: 150} {
		var right, wrong, runs int
		for seed := range uint64(trials) {
			culprit := 1 + int(seed)%40
			f, n, err := machine{noise: noise, a: from(culprit), b: from(culprit)}.search(t, seed)
			if runs += n; len(f.Changes) == 0 {
				continue
			} else if err == nil && f.Bad == culprit && f.Good == culprit-1 {
				right++
			} else if err == nil {
				wrong++
			}
		}
		if t.Logf("noise %v: %d right and %d wrong, in %d runs each", noise, right, wrong, runs/trials); right < least || wrong > int(noise*20) {
			t.Fail()
		}
	}
}

func TestSearches(t *testing.T) {
	flat := func(int) float64 { return 1 }
	for name, c := range map[string]struct {
		machine
		want string
	}{
		"commits that do not build": {machine{0.01, from(23), from(23), []int{19, 20, 21, 30}}, "22..23 made 2"},
		"the culprit does not":      {machine{0.01, from(23), from(23), []int{22, 23}}, "21..24 made 2"},
		"two culprits":              {machine{0.01, from(23), from(9), nil}, "22..23 made 1"},
		"only the second shows":     {machine{0.01, flat, from(9), nil}, "8..9 made 1"},
		"neither shows":             {machine{0.01, flat, flat, nil}, "does not show on this machine: BenchmarkA"},
		"a slow drift":              {machine{0.001, func(c int) float64 { return 1 + 0.0075*float64(c) }, flat, nil}, "built up over several commits"},
		"an end does not build":     {machine{0.01, from(9), flat, []int{40}}, "40: it gave no results"},
	} {
		f, _, err := c.search(t, 1)
		if got := fmt.Sprintf("%d..%d made %d, %v", f.Good, f.Bad, len(f.Changes), err); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAStepOfTwoCommitsIsNotBlamedOnOne(t *testing.T) {
	twice := func(between float64) func(int) float64 {
		return func(commit int) float64 {
			return []float64{1, between, 1.5}[min(commit/17, 1)+min(commit/29, 1)]
		}
	}
	for name, c := range map[string]struct {
		machine
		want string
	}{
		"the rest came before": {machine{0.01, twice(1.22), twice(1.22), nil}, "29 made 0, 0..28, 0..28"},
		"the rest came after":  {machine{0.01, twice(1.28), twice(1.28), nil}, "17 made 0, 17..40, 17..40"},
		"only of the second":   {machine{0.01, from(29), twice(1.22), nil}, "29 made 1, 0..28"},
		"the rest is small":    {machine{0.001, twice(1.03), twice(1.03), nil}, "29 made 2"},
	} {
		f, _, err := c.search(t, 1)
		got := fmt.Sprintf("%d made %d", f.Bad, len(f.Changes))
		for _, r := range f.Remainders {
			got += fmt.Sprintf(", %d..%d", r.From, r.To)
		}
		if err != nil || got != c.want {
			t.Errorf("%s: got %s and the error %v, want %s", name, got, err, c.want)
		}
	}
}

func TestTheFilterMatchesOnlyTheWorkloadsFunctions(t *testing.T) {
	env := bisect.Environment([]api.Step{{Track: api.Track{Workload: "BenchmarkA/big-8"}}, {Track: api.Track{Workload: "BM_f<int*>/512"}}})
	filter := regexp.MustCompile(strings.TrimPrefix(env[1], "BENCHTAIL_FILTER="))
	if env[0] != "BENCHTAIL_WORKLOADS=BM_f<int*>/512\nBenchmarkA/big" || !filter.MatchString("BenchmarkA") || !filter.MatchString("BM_f<int*>/512") || filter.MatchString("BenchmarkAB") {
		t.Errorf("got %q", env)
	}
}
