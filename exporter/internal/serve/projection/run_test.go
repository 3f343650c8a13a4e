package projection_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/serve/projection"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

func TestWarningsMakeFewShortAndDistinctSeries(t *testing.T) {
	long := strings.Repeat("µ", 200)
	warnings := []string{long + "a", long + "b", "\xff"}
	want := []string{"the machine is shared with other jobs, so times may be noisy", long, "?"}
	for i := range 20 {
		warnings = append(warnings, fmt.Sprint(i))
	}
	want = append(want, warnings[3:10]...)

	var got []string
	run := ledger.Run{Labels: result.Labels{SharedHardware: true}}
	for _, f := range projection.FactsOf(&run, series.RunWarning, warnings) {
		got = append(got, f.Labels.Get(series.Warning))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
