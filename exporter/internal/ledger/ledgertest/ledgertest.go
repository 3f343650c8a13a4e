// Package ledgertest fills ledgers for the tests of other packages. Its functions
// fail the test on any error.
package ledgertest

import (
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// Day returns the start of the nth day of a test's history.
func Day(n int) time.Time { return time.Date(2025, time.January, 1+n, 0, 0, 0, 0, time.UTC) }

// Open opens the ledger in dir until the test ends.
func Open(tb testing.TB, dir string) *ledger.Ledger {
	tb.Helper()
	l, err := ledger.Open(tb.Context(), dir)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = l.Close() })
	return l
}

// Time returns a sample of a workload's total time.
func Time(workload string, seconds float64) result.Sample {
	return result.Sample{
		Key:  result.Key{Workload: workload, Phase: result.TotalPhase, Measure: result.Time},
		Unit: result.Seconds, Better: result.Lower, Value: seconds,
	}
}

// Labels returns the labels of a commit on the main branch of the suite "s".
func Labels(commit string) result.Labels {
	return result.Labels{Suite: "s", Branch: result.DefaultBranch, Commit: commit}
}

// AddRun adds a run that was made, and arrived, at the given time.
func AddRun(tb testing.TB, l *ledger.Ledger, labels result.Labels, at time.Time, samples ...result.Sample) (part ledger.Part) {
	tb.Helper()
	if err := l.Drops.Update(tb.Context(), at, func(tx *ledger.DropTx) error {
		run, err := tx.AddRun(labels, "", at)
		if err != nil {
			return err
		}
		if part, err = tx.AddPart(run.ID, at); err != nil {
			return err
		}
		return set(tx, part, samples)
	}); err != nil {
		tb.Fatal(err)
	}
	return part
}

// Rewrite replaces the results that AddRun gave.
func Rewrite(tb testing.TB, l *ledger.Ledger, part ledger.Part, now time.Time, samples ...result.Sample) {
	tb.Helper()
	if err := l.Drops.Update(tb.Context(), now, func(tx *ledger.DropTx) error { return set(tx, part, samples) }); err != nil {
		tb.Fatal(err)
	}
}

func set(tx *ledger.DropTx, part ledger.Part, samples []result.Sample) error {
	drop := ledger.Drop{Content: ledger.NewContent(nil)}
	if err := tx.AddDrop(&drop); err != nil {
		return err
	}
	return tx.Set(part, drop.ID, samples)
}
