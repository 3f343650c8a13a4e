package daemon

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"
)

const (
	yearWorkloads = 2652
	yearCommits   = 365
)

// writeCommit writes one day's Google Benchmark file. The last workload gets
// slower on the given day, so that a step shows that all have been judged.
func writeCommit(tb testing.TB, dir string, day, slowerFrom int, now time.Time) {
	tb.Helper()
	random := rand.New(rand.NewPCG(1, uint64(day)))
	file := new(bytes.Buffer)
	fmt.Fprintf(file, `{"context": {"date": %q, "host_name": "bench-01", "executable": "./bench", "commit": "%040x"}, "benchmarks": [`,
		now.Add(time.Duration(day-yearCommits-1)*23*time.Hour).Format(time.RFC3339), day+1)
	for w := range yearWorkloads {
		nanos := float64(100+w) * (1 + 0.01*random.NormFloat64())
		if w == yearWorkloads-1 && day >= slowerFrom {
			nanos *= 2
		}
		if w > 0 {
			file.WriteByte(',')
		}
		fmt.Fprintf(file, `
    {
      "name": "Case%[1]d/512",
      "family_index": %[1]d,
      "per_family_instance_index": 0,
      "run_name": "Case%[1]d/512",
      "run_type": "iteration",
      "repetitions": 1,
      "repetition_index": 0,
      "threads": 1,
      "iterations": %[2]d,
      "real_time": %.16[3]e,
      "cpu_time": %.16[4]e,
      "time_unit": "ns"
    }`, w, int(5e8/nanos), nanos, nanos*0.99)
	}
	file.WriteString("\n]}\n")
	if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%03d.json", day)), file.Bytes(), 0o600); err != nil {
		tb.Fatal(err)
	}
}

// BenchmarkYear measures the daemon on 968,000 rows, each with two times.
// It writes about 500 MB of temporary files, and runs only when asked for.
func BenchmarkYear(b *testing.B) {
	if os.Getenv("BENCHTAIL_YEAR") == "" {
		b.Skip("set BENCHTAIL_YEAR=1 to run it")
	}
	drops, data, now := b.TempDir(), "", time.Now()
	for day := range yearCommits {
		writeCommit(b, drops, day, yearCommits-5, now)
	}
	scratch := b.TempDir()
	b.Run("import", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			data = filepath.Join(scratch, fmt.Sprint(i))
			client, stop := start(b, drops, data)
			await(b, client, fmt.Sprintf(`bench_step_info{workload="Case%d/512", state="open"}`, yearWorkloads-1))
			stop()
		}
		info, err := os.Stat(filepath.Join(data, "ledger.db"))
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(info.Size())/1e6, "ledger-MB")
	})
	if data == "" {
		b.Fatal("the other parts need the import")
	}
	b.Run("restart", func(b *testing.B) {
		for b.Loop() {
			_, stop := start(b, drops, data)
			stop()
		}
	})

	client, _ := start(b, drops, data)
	for _, q := range []struct{ name, expr string }{
		{"one-workload", `bench_result_seconds{workload="Case1000/512", measure="time"}[1y]`},
		{"all-averages", `avg_over_time(bench_track_seconds{measure="time"}[1y])`},
		{"all-samples", `bench_track_seconds{measure="time"}[1y]`},
		{"all-latest", `bench_latest_seconds{measure="time"}`},
	} {
		b.Run("query/"+q.name, func(b *testing.B) {
			for b.Loop() {
				fetch(b, client.Server.JoinPath("api/v1/query").String()+"?query="+url.QueryEscape(q.expr))
			}
		})
	}
}

// fetch reads a reply without decoding it, which would take longer than the query.
func fetch(b *testing.B, url string) {
	b.Helper()
	resp, err := http.Get(url)
	if err != nil {
		b.Fatal(err)
	}
	defer resp.Body.Close()
	const emptyReply = 1000
	if n, err := io.Copy(io.Discard, resp.Body); err != nil || resp.StatusCode != http.StatusOK || n < emptyReply {
		b.Fatalf("%s: %s, %d bytes, error %v", url, resp.Status, n, err)
	}
}
