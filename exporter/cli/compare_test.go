package cli

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheGateOnFiles(t *testing.T) {
	runs := func(name string) string {
		return strings.Repeat("Benchmark"+name+" 1 100 ns/op\nBenchmark"+name+" 1 101 ns/op\n", 3)
	}
	for name, tc := range map[string]struct {
		// third is the content of the head's third file, and log that of an optional
		// fourth.
		third, log, head string
		status           int
		want             string
	}{
		"whole":           {third: runs("C"), want: "3 unchanged"},
		"with a log":      {third: runs("C"), log: "All went well.\n", want: "Warning: head: found no results in " + filepath.Join("head", "notes.txt")},
		"one was removed": {third: runs("B"), want: "1 missing"},
		"a panic":         {third: runs("B") + "panic: boom\nFAIL\n", status: 1, want: "c.txt reports a failure"},
		"only an error":   {third: "cannot open the database\n", status: 1, want: "has none in " + filepath.Join("head", "c.txt")},
		"the base itself": {third: runs("C"), head: "./base/", status: 1, want: "have a run in common"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for file, text := range map[string]string{
				"base/all.txt": runs("A") + runs("B") + runs("C"), "head/a.txt": runs("A"), "head/b.txt": runs("B"), "head/c.txt": tc.third, "head/notes.txt": tc.log,
			} {
				if text == "" {
					continue
				}
				if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
					t.Fatal(err)
				}
			}
			var out bytes.Buffer
			status := Run(t.Context(), []string{"compare", "--fail-on-regression", "base", cmp.Or(tc.head, "head")}, nil, &out, &out)
			if status != tc.status || !strings.Contains(out.String(), tc.want) {
				t.Errorf("got %d, want %d and %q in\n%s", status, tc.status, tc.want, &out)
			}
		})
	}
}

func TestTheGateAcrossMachines(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"base.txt": "cpu: A\n" + strings.Repeat("BenchmarkX 1 100 ns/op 1 allocs/op\nBenchmarkX 1 101 ns/op 1 allocs/op\n", 3),
		"head.txt": "cpu: B\n" + strings.Repeat("BenchmarkX 1 130 ns/op 1 allocs/op\nBenchmarkX 1 131 ns/op 1 allocs/op\n", 3),
		"more.txt": "cpu: B\n" + strings.Repeat("BenchmarkX 1 130 ns/op 2 allocs/op\nBenchmarkX 1 131 ns/op 2 allocs/op\n", 3),
		"none.txt": "cpu: B\n" + strings.Repeat("BenchmarkY 1 130 ns/op\n", 6),
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for args, tc := range map[string]struct {
		status int
		want   string
	}{
		"head.txt":                                       {1, "by an offset that is not known"},
		"head.txt --allow-inconclusive":                  {0, "Warning: cannot judge"},
		"none.txt --allow-inconclusive":                  {1, "no workload and measure in common"},
		"more.txt --allow-inconclusive":                  {3, "1 slower"},
		"head.txt --across-machines":                     {3, "1 slower"},
		"head.txt --across-machines --accept BenchmarkX": {0, "slower, accepted"},
		"head.txt --across-machines --accept BenchmarkZ": {3, `no workload "BenchmarkZ" to accept`},
	} {
		var out bytes.Buffer
		status := Run(t.Context(), strings.Fields("compare --fail-on-regression base.txt "+args), nil, &out, &out)
		if status != tc.status || !strings.Contains(out.String(), tc.want) {
			t.Errorf("%s: got %d, want %d and %q in\n%s", args, status, tc.status, tc.want, &out)
		}
	}
}
