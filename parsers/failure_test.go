package parsers_test

import (
	"testing"
	"testing/fstest"
)

func TestAFailureThatTheHarnessReportsSetsFailed(t *testing.T) {
	const (
		goTest = "BenchmarkA 1 1 ns/op\n"
		cargo  = "running 2 tests\ntest a ... bench: 1 ns/iter (+/- 0)\n"
		gbench = `{"context":{"num_cpus":1},"benchmarks":[{"name":"A","iterations":1,"real_time":2,"cpu_time":2,"time_unit":"ns"},{"name":"B",`
	)
	for in, want := range map[string]struct{ failed, cutShort bool }{
		goTest + "PASS\n":                   {},
		goTest + "FAILED to dial\nPASS\n":   {},
		goTest + "--- FAIL: BenchmarkB\n":   {failed: true},
		goTest + "panic: boom\nFAIL\n":      {failed: true},
		goTest + "panic: boom\n":            {cutShort: true},
		cargo + "test b ... ignored\n":      {},
		cargo + "test b ... FAILED\n":       {failed: true},
		gbench + `"skipped":true}]}`:        {},
		gbench + `"error_occurred":true}]}`: {failed: true},
	} {
		file, err := parse(t, fstest.MapFS{"out": {Data: []byte(in)}}, "out", "")
		if err != nil || file.Failed != want.failed || file.CutShort != want.cutShort {
			t.Errorf("%q: got %+v and %v, want %+v", in, file, err, want)
		}
	}
}
