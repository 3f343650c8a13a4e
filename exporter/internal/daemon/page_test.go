package daemon

import (
	"fmt"
	"os"
	"testing"
	"time"
)

// BenchmarkPages measures the pages on the history of [BenchmarkYear].
func BenchmarkPages(b *testing.B) {
	if os.Getenv("BENCHTAIL_YEAR") == "" {
		b.Skip("set BENCHTAIL_YEAR=1 to run it")
	}
	drops, now := b.TempDir(), time.Now()
	for day := range yearCommits {
		writeCommit(b, drops, day, yearCommits-5, now)
	}
	client, _ := start(b, drops, b.TempDir())
	await(b, client, fmt.Sprintf(`bench_step_info{workload="Case%d/512", state="open"}`, yearWorkloads-1))
	for _, page := range []struct{ name, path string }{
		{"overview", "/"},
		{"incident", "/incidents/i1"},
		{"run", "/runs/r365"},
		{"suite", "/suite?name=gbench"},
		{"suite-year", "/suite?name=gbench&commits=365"},
		{"workload-year", "/tracks/1000?commits=365"},
		{"compare", "/compare?base=r360&head=r365"},
	} {
		b.Run(page.name, func(b *testing.B) {
			for b.Loop() {
				fetch(b, client.Server.String()+page.path)
			}
		})
	}
}
