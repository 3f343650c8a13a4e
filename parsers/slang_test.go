package parsers_test

import (
	"errors"
	"path"
	"testing"

	"github.com/benchtail/benchtail/parsers/result"
)

func TestSlang(t *testing.T) {
	record := func(label string) string {
		return `{"workload":"w","size":0,"mode":"target","label":"` + label + `","timers":{"compileInner":{"median":5}}}`
	}
	daily := "[" + record("2026-03-02-4f2a9c1e0") + "]"
	const fromLabel = "slang commit=4f2a9c1e0 run_time=2026-03-02T00:00:00Z\ncompiler: w time 0.005 seconds lower"
	runCases(t, []parseCase{
		{name: "no meta.json", in: daily, want: fromLabel},
		{name: "another tool's meta.json", in: daily, sidecars: map[string]string{"meta.json": `{"commit":"x"}`}, want: fromLabel},
		{name: "bad meta.json", in: daily,
			sidecars: map[string]string{"meta.json": `{"commit":"x","runner":"r",` + "\n" + `"date":"03/02/2026"}`},
			want:     `error: meta.json:2:8: /date: "03/02/2026" is not a time such as 2026-01-31T15:04:05Z`},
		{name: "release without index", in: "[" + record("v2026.1") + "]", want: `
			slang branch=releases tag=v2026.1
			compiler: w time 0.005 seconds lower
			warning: no index.json gives the date of release v2026.1`},
		{name: "record twice", in: "[" + record("") + "," + record("") + "]",
			want: "error: in: time of w is given twice, and not as repetitions"},
		{name: "timer twice", in: `[{"workload":"w","size":0,"mode":"api","timers":{"a":null,"a":null}}]`,
			want: "error: in:1:59: invalid JSON: duplicate object member name"},
		{name: "no median", in: `[{"workload":"w","size":0,"mode":"api","timers":{"apiTotal":{"median":NaN},"b":{"n":1},"c":{"median":1}}}]`, want: `
			slang
			api: w [c] time 0.001 seconds lower
			warning: time of w: left out a value that is not finite
			warning: time of w in b: left out a value that is not finite`},
		{name: "all failed", in: `[{"workload":"w","size":1,"mode":"api","ok":false,"error":"crash"}]`,
			want: `error: in: the file holds no results; w/size=1 failed: "crash"`},
		{name: "wrong type", in: `[{"workload":"w","size":1,"mode":7,"timers":{}}]`,
			want: "error: in:1:34: /0/mode: unexpected number"},
		{name: "numbers in other forms", in: `[{"workload":"w","size":2.0,"mode":"api","timers":{"apiTotal":{"median":"4","stdev":1,"n":3.0}}}]`,
			want: "slang\napi: w/size=2 time 0.004 seconds lower ±0.25"},
	})
}

func TestSlangSidecarHalfWritten(t *testing.T) {
	const daily, release = "slang/daily/2026-03-02-4f2a9c1e0", "slang/releases/v2026.1"
	for sidecar, dir := range map[string]string{daily + "/meta.json": daily, "slang/index.json": release, "slang/runner.json": release} {
		fsys, _ := samples(t)
		data := fsys[sidecar].Data
		for n := range len(data) - len("\n") {
			fsys[sidecar].Data = data[:n]
			for _, name := range []string{path.Join(dir, "results.json"), sidecar} {
				_, err := parse(t, fsys, name, "")
				if located, _ := errors.AsType[*result.Error](err); !errors.Is(err, result.ErrIncomplete) || located.File != sidecar {
					t.Fatalf("%s with %s cut at %d: %v", name, sidecar, n, err)
				}
			}
		}
	}
}
