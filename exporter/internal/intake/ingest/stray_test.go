package ingest_test

import (
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
)

func TestStrayFilesAreNoRejections(t *testing.T) {
	f := newFolder(t)
	const prose = "Dear reader,\nthis is prose.\n"
	strays := map[string]string{
		"README.md": "# Results\n\n" + prose, "s/README": "# Results\n", "notes.txt": prose, "plot.png": "\x89PNG\r\n\x1a\n\x00\x00", "done": "",
		"NOTES.md": "# Benchmarks\n\nname,time_ms\nfoo,3\nbar,4,5\n", "s/readme.txt": "Output looks like:\nBenchmarkFoo-8 100 123 ns/op\n",
		"build.log.gz": gzipOf(t, prose),
	}
	broken := map[string]string{
		"r.json": `{"benchmarks": oops}`, "r.csv": prose, "empty.lp": "", "bench.txt": "goos: linux\nFAIL\n", "r.zip": zipOf(t, "r.json", prose),
		"unbuilt.txt": "# pkg\n./a.go:3: undefined: x\nFAIL\tpkg [build failed]\n",
	}
	for name, content := range strays {
		f.drop(name, content, ingest.Stray)
	}
	for name, content := range broken {
		f.drop(name, content, ingest.Rejected)
	}
	f.drop("out", line("w", 1, 0), ingest.Added)
	f.drop("out", prose, ingest.Rejected)

	lists := func(wantRejected, wantStray int) {
		t.Helper()
		rejected, err := f.ledger.Rejections(t.Context())
		stray, strayErr := f.ledger.StrayFiles(t.Context())
		if must(t, err, strayErr); len(rejected) != wantRejected || len(stray) != wantStray {
			t.Errorf("got the rejections %v and the stray files %v", rejected, stray)
		}
	}
	lists(len(broken)+1, len(strays))
	_, err := f.ingester.Recheck(t.Context(), func(name string) bool { return name == "done" }, f.now)
	must(t, err)
	lists(0, 1)
}
