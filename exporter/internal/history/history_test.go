package history

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger/ledgertest"
)

// Each runner is "toolchain machine workload", and then an x for each commit that it measures.
func TestWhichTrackContinuesWhich(t *testing.T) {
	for name, tc := range map[string]struct {
		runners []string
		// want has the numbers of each series' runners.
		want string
	}{
		"an upgrade":             {[]string{"go1 m w xxxx....", "go2 m w ....xxxx"}, "01"},
		"with an overlap":        {[]string{"go1 m w xxxxxx...", "go2 m w ....xxxxx"}, "01"},
		"still overlapping":      {[]string{"go1 m w xxxxxx..", "go2 m w ....xxxx"}, "0 1"},
		"rolled back":            {[]string{"go1 m w xxx...xxx", "go2 m w ...xxx..."}, "01"},
		"soon replaced":          {[]string{"go1 m w xxxx....", "go2 m w ...xx...", "go3 m w .....xxx"}, "012"},
		"side by side":           {[]string{"go1 a w xxxxxxxx", "go1 b w ....xxxx"}, "0 1"},
		"a nightly machine":      {[]string{"go1 a w xxxxxxxx", "go1 b w .x..x..x"}, "0 1"},
		"alternating":            {[]string{"go1 a w x.x.x.x.", "go1 b w .x.x.x.x"}, "01"},
		"a rare visitor":         {[]string{"go1 a w x.x.x..x", "go1 b w .x.x..x.", "go1 c w .....x.."}, "012"},
		"a pool and one more":    {[]string{"go1 a w x.x.x.x.", "go1 b w .x.x.x.x", "go1 c w xxxxxxxx"}, "01 2"},
		"two toolchains in turn": {[]string{"go1 a w x.x.x.x.", "go2 a w .x.x.x.x"}, "0 1"},
		"both upgraded":          {[]string{"go1 a w xxx...", "go1 b w xxx...", "go2 b w ...xxx", "go2 a w ...xxx"}, "03 12"},
		"one more meanwhile":     {[]string{"go1 b w xxxx....", "go1 a w ...xxxxx", "go2 b w ....xxxx"}, "02 1"},
		"other processors":       {[]string{"go1 a BenchmarkX-8 xxx...", "go1 b BenchmarkX ...xxx"}, "01"},
		"a list of them":         {[]string{"go1 a BenchmarkX-4 xxx...", "go1 a BenchmarkX-8 xxx...", "go1 b BenchmarkX-16 ...xxx", "go1 b BenchmarkX-4 ...xxx"}, "03 12"},
		"no Go benchmark":        {[]string{"go1 a size-8 xxx...", "go1 a size-16 ...xxx"}, "0 1"},
	} {
		t.Run(name, func(t *testing.T) {
			l, c := ledgertest.Open(t, t.TempDir()), config.Default()
			for _, runner := range tc.runners {
				fields := strings.Fields(runner)
				for day, mark := range fields[3] {
					if labels := ledgertest.Labels(fmt.Sprint("c", day)); mark == 'x' {
						labels.Toolchain, labels.Machine = fields[0], fields[1]
						ledgertest.AddRun(t, l, labels, ledgertest.Day(day), ledgertest.Time(fields[2], 1))
					}
				}
			}
			var got []string
			b := New(l.Findings, &c, nil).View().Branch("s", "main")
			if err := b.Read(t.Context(), l.Tracks(), b.All(), func(s *Series) error {
				var numbers string
				for _, track := range s.Tracks {
					numbers += fmt.Sprint(int64(track.ID) - 1)
				}
				got = append(got, numbers)
				return nil
			}); err != nil {
				t.Fatal(err)
			}
			if slices.Sort(got); strings.Join(got, " ") != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestTheOrderOfVersions(t *testing.T) {
	tags := []string{"v0.9", "go1.0alpha", "1.0.0-beta.2", "1.0.0-beta.10", "V1.0-RC1", "v1", "1.0.post1", "release-1.0.1", "v1.0.1.2", "v1.2", "v1.10.0", "2026.01"}
	for i, tag := range tags[1:] {
		earlier, ok := parseVersion(tags[i])
		later, laterOK := parseVersion(tag)
		if !ok || !laterOK || earlier.compare(later) >= 0 || later.compare(earlier) <= 0 {
			t.Errorf("%s is %v, and must come before %s, which is %v", tags[i], earlier, tag, later)
		}
	}
	for _, tag := range []string{"", "nightly-20260101", "build-7f3a"} {
		if v, ok := parseVersion(tag); ok {
			t.Errorf("%q has the version %v", tag, v)
		}
	}
}
