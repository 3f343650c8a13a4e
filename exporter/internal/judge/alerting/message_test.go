package alerting

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
	"github.com/benchtail/benchtail/exporter/series"
)

func TestOnlyAShortRangeNamesItsAuthors(t *testing.T) {
	for authors, want := range map[string]string{
		"":                      "",
		"a,b,a,c":               ", by c, a, b",
		"a,b,c,d,e,f,g,h,i,j":   ", by j, i, h, g, f and 5 more",
		"a,a,a,a,a,a,a,a,a,a,a": "",
	} {
		var commits []gitlog.Commit
		for name := range strings.SplitSeq(authors, ",") {
			commits = append(commits, gitlog.Commit{Author: name})
		}
		if got := authorsOf(commits); got != want {
			t.Errorf("%s: got %q, want %q", authors, got, want)
		}
	}
}

func TestAnIncidentsDestinationsAreThoseOfAllItsAlerts(t *testing.T) {
	l := ledgertest.Open(t, t.TempDir())
	of := func(incident string, to ...string) ledger.Alert {
		return ledger.Alert{Labels: map[string]string{series.IncidentID: incident}, To: to}
	}
	if err := l.AlertWriter.SetAlerts(t.Context(), time.Now(), map[string]ledger.Alert{"x": of("i1", "b", "c"), "y": of("i1", "a", "b"), "z": of("i2", "d")}, nil); err != nil {
		t.Fatal(err)
	}
	if got := New(l.AlertWriter, nil, Options{}).DestinationsOf(1); !slices.Equal(got, []string{"a", "b", "c"}) {
		t.Errorf("got %q", got)
	}
}
