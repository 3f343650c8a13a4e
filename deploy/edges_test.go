package deploy_test

import (
	"testing"

	"github.com/benchtail/benchtail/exporter/series"
)

func took(workload string, seconds float64) []measurement {
	return []measurement{{workload: workload, field: "time_s", value: seconds}}
}

func serving(t *testing.T, runs ...run) *daemon {
	t.Helper()
	d := plainBuild.newDaemon(t)
	d.drop(t, runs...)
	d.start(t)
	return d
}

func TestDashboardsStartOnTheTrunk(t *testing.T) {
	t.Parallel()
	d := serving(t,
		run{suite: "named", branch: "fix", commit: 0, measurements: took("a", 5)},
		run{suite: "named", branch: "fix", commit: 1, measurements: took("a", 5)},
		run{suite: "named", branch: "fix", commit: 2, measurements: took("a", 5)},
		run{suite: "named", branch: "master", commit: 3, measurements: took("a", 1)},
		run{suite: "named", branch: "master", commit: 4, measurements: took("a", 2)},
		run{suite: "busiest", branch: "fix", commit: 0, measurements: took("a", 5)},
		run{suite: "busiest", branch: "next", commit: 1, measurements: took("a", 1)},
		run{suite: "busiest", branch: "next", commit: 2, measurements: took("a", 2)})
	for _, suite := range []string{"named", "busiest"} {
		s := d.show(t, series.CompareDashboard, epoch, commitTime(5), selection{"suite": {suite}})
		expectFigures(t, suite, keyed(s["Workloads/change"], "workload"), map[string]float64{"a": 1})
	}
}
