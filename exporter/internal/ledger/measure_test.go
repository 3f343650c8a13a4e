package ledger_test

import (
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/parsers/result"
)

func TestAPullRequestKeepsAUnitThatItsSuiteDoesNotTake(t *testing.T) {
	dir := t.TempDir()
	l, draft, size := ledgertest.Open(t, dir), ledgertest.Labels("c1"), ledgertest.Time("w", 1)
	draft.Branch, size.Unit, size.Better = "pr/1", result.Bytes, result.Higher
	ledgertest.AddRun(t, l, draft, ledgertest.Day(1), size)
	ledgertest.AddRun(t, l, ledgertest.Labels("c2"), ledgertest.Day(2), ledgertest.Time("w", 1))
	if err := l.Close(); err != nil {
		t.Fatal(err)
	}
	l = ledgertest.Open(t, dir)
	for i, want := range []ledger.Measure{{Unit: result.Bytes, Better: result.Higher}, {Unit: result.Seconds, Better: result.Lower}} {
		if track := l.Tracks()[i]; track.Unit != want.Unit || l.MeasureOf(track) != want {
			t.Errorf("%s has %s and %v, want %v", track.Branch, track.Unit, l.MeasureOf(track), want)
		}
	}
}
