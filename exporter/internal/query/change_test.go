package query_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/exporter/internal/query"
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
