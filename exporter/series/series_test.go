package series_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/benchtail/benchtail/exporter/series"
)

var update = flag.Bool("update", false, "rewrite the golden file")

// Users' queries depend on every line of the golden file: only add to it.
func TestFamiliesAreAsPromised(t *testing.T) {
	const golden = "../../testdata/series.golden"
	var got strings.Builder
	for _, f := range series.Families() {
		fmt.Fprintf(&got, "%s %s{%s}\n", f.Route, f.Name, strings.Join(f.Labels, ","))
	}
	if *update {
		if err := os.WriteFile(golden, []byte(got.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("(-promised +now):\n%s", diff)
	}
}
