package parsers_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	lp "github.com/influxdata/line-protocol/v2/lineprotocol"

	"github.com/benchtail/benchtail/parsers/result"
)

func TestLineProtocolMapping(t *testing.T) {
	runCases(t, []parseCase{
		{name: "names", in: "a,z=1,norm=inf n=1\nb,workload=w n=2\nc,workload=w,group=g n=3\nd,Group=g n=4\n", want: `
			lineprotocol
			a/norm=inf/z=1 n 1 value
			b: w n 2 value
			g: w n 3 value
			g: d n 4 value`},
		{name: "string fields", in: `a ms=1,commit="abc",note="x",ok=true` + "\n", want: `
			lineprotocol commit=abc
			a time 0.001 seconds lower
			warning: line 1: left out the field "note", which is neither a number nor a label
			warning: line 1: left out the field "ok", which is neither a number nor a label`},
		{name: "value", in: "a,unit=ms value=1\na,unit=KiB,measure=heap value=1\na,unit=fps value=1\na,unit=fps,measure=low value=1\na value=1\n", want: `
			lineprotocol
			a time 0.001 seconds lower
			a heap 1024 bytes lower
			a fps 1 value
			a low_fps 1 value
			a value 1 value`},
		{name: "scaled rates", in: "a,unit=Mbit/s value=8\na,unit=kops/s,measure=speed value=2\na,unit=GFLOP/s,measure=peak value=3\n", want: `
			lineprotocol
			a bytes_per_second 1000000 bytes_per_second higher
			a speed 2000 items_per_second higher
			a peak_GFLOP/s 3 value`},
		{name: "better", in: "a,better=higher score=1,ms=1\nb score=2\n", want: `
			lineprotocol
			a score 1 value higher
			a time 0.001 seconds lower
			b score 2 value higher`},
		{name: "self is given", in: "a s=5\na,phase=total/p,parent_phase=total s=3\na,phase=(self) s=1\n", want: `
			lineprotocol
			a time 5 seconds lower
			a [total > p] time 3 seconds lower
			a [total > (self)] time 1 seconds lower`},
		{name: "rates have no self", in: "a ops/s=5\na,phase=p ops/s=3\n", want: `
			lineprotocol
			a ops_per_second 5 items_per_second higher
			a [total > p] ops_per_second 3 items_per_second higher`},
		{name: "out of range", in: "a x=1.797e308,y=-4e-320\n", want: "error: in: the file holds no results; " +
			"line 1: x of a: left out a value that is too large or too small to be a measurement; " +
			"line 1: y of a: left out a value that is too large or too small to be a measurement"},
		{name: "not finite", in: "a,norm=inf x=nan,y=-Inf,ms=1,z=1e999\n", want: `
			lineprotocol
			a/norm=inf time 0.001 seconds lower
			warning: line 1: x of a/norm=inf: left out a value that is not finite
			warning: line 1: y of a/norm=inf: left out a value that is not finite
			warning: line 1: z of a/norm=inf: left out a value that is not finite`},
	})
}

func TestLineProtocolRuns(t *testing.T) {
	runCases(t, []parseCase{
		{name: "precisions", in: "a n=1 1772442900\nb n=1 1772442900000\nc n=1 1772442900000000\nd n=1 1772442900000000001\n", want: `
			lineprotocol run_time=2026-03-02T09:15:00Z
			a n 1 value
			b n 1 value
			c n 1 value
			lineprotocol run_time=2026-03-02T09:15:00.000000001Z
			d n 1 value`},
		{name: "one machine, spaced in two ways", in: "a,machine=x\\ \\ y n=1\nb,machine=x\\ y n=2\n",
			want: "lineprotocol machine=x y\na n 1 value\nb n 2 value"},
		{name: "a pause starts a rerun", in: "a,commit=c n=1 1772442900\na,commit=c n=2 1772446501\nb,commit=c n=3 1772442901\n", want: `
			lineprotocol commit=c run_time=2026-03-02T09:15:00Z
			a n 1 value
			b n 3 value
			lineprotocol commit=c run_time=2026-03-02T10:15:01Z
			a n 2 value`},
		{name: "a long run", in: "a,commit=c n=1 1772442900\na,commit=c n=1 1772446500\na,commit=c n=1 1772450100\n",
			want: "lineprotocol commit=c run_time=2026-03-02T09:15:00Z\na n 1 value n=3 ±0"},
		{name: "a run tag outlasts a pause", in: "a,run=7 n=1\na,run=7 n=1 1772442900\na,run=7 n=1 1772542900\n",
			want: "lineprotocol run=7 run_time=2026-03-02T09:15:00Z\na n 1 value n=3 ±0"},
	})
}

func TestLineProtocolErrors(t *testing.T) {
	var cases []parseCase
	for line, want := range map[string]string{
		"b ms=1,5":                      `:9: want '=' after field key "5", found end of input`,
		"b ms=1.2.3":                    `:6: field "ms": "1.2.3" is not a number`,
		"b ms=fast":                     `:6: field "ms": "fast" is not a number, and a string needs quotes`,
		"b time=1":                      `: field "time" has no unit: name it time_ns, time_us, time_ms or time_seconds`,
		"b,measure=time value=1":        `: measure=time needs a unit of time: add unit=ns, unit=us, unit=ms or unit=seconds`,
		"b,unit=ms n=1":                 `: the tags measure and unit describe the field "value", which the line does not have`,
		"b ms=1,time_ns=1":              `: two fields of the line give the measure "time"`,
		"b,n=1,n=2 ms=1":                `: the line gives "n" twice`,
		`b ms="1"`:                      `: the line has no field that is a number`,
		"b ms=1 20260302":               `: timestamp 20260302 is not a Unix time between 1990 and 2200 in s, ms, µs or ns`,
		"b,better=less ms=1":            `: better=less must be lower, higher or neither`,
		"b,phase=p//q ms=1":             `: phase "p//q" has an empty part`,
		"b,phase=q,parent_phase=p ms=1": `: parent_phase=p is not the parent of phase=q: write the whole path in phase, and leave parent_phase out`,
		"b,group=g,workload=w ms=1":     `: measurements "a" and "b" both give time of w: tell them apart by a tag or by the field's name`,
	} {
		cases = append(cases, parseCase{name: line, in: "a,group=g,workload=w ms=1\n" + line + "\nc ms=1\n", want: "error: in:2" + want})
	}
	runCases(t, append(cases,
		parseCase{name: "first line", in: "my results\na ms=1\n", want: `error: in:1:11: want '=' after field key "results", found end of input`},
		parseCase{name: "cut last line", in: "a ms=1\nb ms=1 1772", want: `
			lineprotocol
			a time 0.001 seconds lower
			warning: line 2 has no line break and was left out: timestamp 1772 is not a Unix time between 1990 and 2200 in s, ms, µs or ns
			unterminated`},
		parseCase{name: "error before a cut line", in: "a ms=1\nb,better=no ms=1\nc", want: "error: in:2: better=no must be lower, higher or neither"},
		parseCase{name: "only line", in: "a,better=no ms=1", cause: result.ErrIncomplete,
			want: "error: in:1: the file ends too early: better=no must be lower, higher or neither"},
	))
}

// Whatever any format says can be said in line protocol.
func TestLineProtocolRoundTrip(t *testing.T) {
	eachSample(t, func(t *testing.T, data []byte, parseAs func([]byte) (*result.File, error)) {
		want, err := parseAs(data)
		if err != nil {
			t.Fatal(err)
		}
		var enc lp.Encoder
		for _, run := range want.Runs {
			for _, s := range run.Samples {
				encode(&enc, run.Labels, s)
			}
		}
		if err := enc.Err(); err != nil {
			t.Fatal(err)
		}
		got, err := parseBytes(t, enc.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want.Runs, got.Runs, cmpopts.IgnoreFields(result.Sample{}, "Repetitions", "Spread", "HasSpread")); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
}

func encode(enc *lp.Encoder, l result.Labels, s result.Sample) {
	tags := map[string]string{
		"suite": l.Suite, "branch": l.Branch, "commit": l.Commit, "toolchain": l.Toolchain, "machine": l.Machine,
		"run": l.RunKey, "tag": l.Tag, "url": l.URL, "commit_time": renderTime(l.CommitTime),
		"workload": s.Workload, "group": s.Group, "phase": s.Phase,
		"measure": s.Measure, "unit": string(s.Unit), "better": string(s.Better),
	}
	if s.Better == result.UnknownDirection {
		tags["better"] = "neither"
	}
	if s.ParentPhase == "" {
		tags["parent_phase"] = "-"
	}
	measurement := "bench"
	if s.Group == "" {
		measurement, tags["workload"] = s.Workload, ""
	}
	enc.StartLine(measurement)
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if tags[key] != "" {
			enc.AddTag(key, tags[key])
		}
	}
	enc.AddField("value", lp.MustNewValue(s.Value))
	enc.EndLine(l.RunTime)
}
