package query_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/exporter/internal/serve/query"
	"github.com/benchtail/benchtail/parsers/result"
)

func TestGroupChangesAreThoseThatNoLaterOneMatches(t *testing.T) {
	l := ledgertest.Open(t, t.TempDir())
	e := engine(l)
	add := func(n int, samples ...result.Sample) {
		ledgertest.AddRun(t, l, ledgertest.Labels(fmt.Sprint("c", n)), day(n), samples...)
	}
	expect := func(n int, want ...float64) {
		t.Helper()
		if got, _ := ask(t, e, query.Request{Expr: "sort(bench_group_change_ratio)", End: day(n)}); !slices.Equal(got, want) {
			t.Errorf("day %d: got %v, want %v", n, got, want)
		}
	}
	add(1, ledgertest.Time("skips", 100), ledgertest.Time("w", 1))
	add(2, ledgertest.Time("w", 2))
	add(4, ledgertest.Time("skips", 500), ledgertest.Time("w", 8))
	add(5, ledgertest.Time("skips", 246), ledgertest.Time("w", 8))
	expect(9, 0.5, 4)
	expect(3, 2)

	add(3, ledgertest.Time("w", 4)) // A late run halves the largest.
	expect(9, 0.5, 2)
}

// An engine that is asked after each change must answer as one that starts afresh.
func TestGroupChangesFollowAnyEdits(t *testing.T) {
	var (
		l      = ledgertest.Open(t, t.TempDir())
		e      = engine(l)
		random = rand.New(rand.NewPCG(1, 2))
		parts  []ledger.Part
		seen   int
	)
	for i := range 80 {
		var samples []result.Sample
		for w := range 4 {
			if s := ledgertest.Time(fmt.Sprint("w", w), 1+random.Float64()); random.IntN(4) > 0 {
				s.Group = fmt.Sprint("g", w%2)
				samples = append(samples, s)
			}
		}
		if labels := ledgertest.Labels(fmt.Sprint("c", i)); i < 5 || random.IntN(3) > 0 {
			labels.Machine = fmt.Sprint("m", random.IntN(2))
			parts = append(parts, ledgertest.AddRun(t, l, labels, day(random.IntN(i+1)), samples...))
		} else {
			ledgertest.Rewrite(t, l, parts[random.IntN(len(parts))], day(i), samples[:random.IntN(len(samples)+1)]...)
		}
		if random.IntN(3) == 0 {
			continue
		}
		req := query.Request{Expr: "sort(bench_group_change_ratio)", End: day(random.IntN(i + 2))}
		got, _ := ask(t, e, req)
		if want, _ := ask(t, engine(l), req); !slices.Equal(got, want) {
			t.Fatalf("after edit %d: got %v, want %v", i, got, want)
		}
		seen += len(got)
	}
	if seen < 100 {
		t.Errorf("only %d changes were compared", seen)
	}
}
