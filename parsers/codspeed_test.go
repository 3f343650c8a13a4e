package parsers_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/klauspost/compress/zstd"
	"github.com/tinylib/msgp/msgp"

	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

func TestCodSpeedSimulation(t *testing.T) {
	const (
		head   = "# callgrind format\n"
		a      = "desc: Trigger: Client Request: f.rs::a\n"
		end    = "part: 9\ndesc: Trigger: Program termination\nevents: Ir\ntotals: 0\n"
		thread = "part: 1\nthread: 1\n" + a + "events: Ir\ntotals: 5\n"
	)
	runCases(t, []parseCase{
		{name: "columns by name", in: head + "part: 1\n" + a + "events: Ct Ir Dr\ntotals: 7 5\n" + end, want: `
			codspeed
			f.rs: a Ct 7 value
			f.rs: a instructions 5 items lower
			f.rs: a data_reads 0 items lower`},
		{name: "threads add up", in: head + thread + strings.Replace(thread, "thread: 1", "thread: 2", 1) + end,
			want: "codspeed\nf.rs: a instructions 10 items lower"},
		{name: "another thread may follow", in: head + thread, cause: result.ErrIncomplete},
		{name: "unfinished", in: head + "part: 1\n" + a + "events: Ir\ntotals: 5\npart: 2\ndesc: Trigger: Client Request: f.rs::b\nevents: Ir\ntotals: 12",
			want: "codspeed\nf.rs: a instructions 5 items lower\nwarning: line 6: f.rs::b is unfinished\ncut short"},
		{name: "not CodSpeed's", in: head + end, want: "error: in: the callgrind profile has no part that CodSpeed named after a benchmark"},
	})
}

func TestCodSpeedCompanions(t *testing.T) {
	for name, content := range map[string]string{
		"7.out":                    "# callgrind format\npart: 1\ndesc: Trigger: Program termination\n",
		"results/7.json":           `{"creator":{},"instrument":{"type":"walltime"},"benchmarks":[]}`,
		"raw_results/divan/1.json": `{"name":"a","uri":"f.rs::a","times_per_round_ns":[1]}`,
		"runner.log":               "[CodSpeed] running\n" + benchRow,
		"perf-7.map":               "7f00 20 main\n",
	} {
		if _, err := parse(t, fstest.MapFS{name: {Data: []byte(content)}}, name, ""); !errors.Is(err, parsers.ErrCompanion) {
			t.Errorf("%s: error is %v, want a companion", name, err)
		}
	}
}

// memtrackEvent encodes an event. A Realloc moves the block at address 1.
func memtrackEvent(time uint64, kind string, addr, size uint64) []byte {
	numbers := map[string]uint64{"pid": 7, "tid": 7, "timestamp": time, "addr": addr, "size": size}
	if kind == "Realloc" {
		numbers["old_addr"] = 1
	}
	b := msgp.AppendMapHeader(nil, uint32(len(numbers)+1))
	for key, n := range numbers {
		b = msgp.AppendUint64(msgp.AppendString(b, key), n)
	}
	return msgp.AppendString(msgp.AppendString(b, "type"), kind)
}

// memtrackRun has a benchmark that runs from 10 to 20, and one from 30 to 40.
func memtrackRun(t testing.TB) (events, timestamps []byte) {
	t.Helper()
	b := msgp.AppendArrayHeader(msgp.AppendString(msgp.AppendMapHeader(nil, 2), "uri_by_ts"), 2)
	for i, uri := range []string{"f.rs::a", "f.rs::idle"} {
		b = msgp.AppendString(msgp.AppendInt(msgp.AppendArrayHeader(b, 2), 21+20*i), uri)
	}
	b = msgp.AppendArrayHeader(msgp.AppendString(b, "markers"), 4)
	for i, marker := range []string{"SampleStart", "SampleEnd", "SampleStart", "SampleEnd"} {
		b = msgp.AppendInt(msgp.AppendString(msgp.AppendMapHeader(b, 1), marker), 10+10*i)
	}
	return slices.Concat(
		memtrackEvent(5, "Malloc", 9, 1000), // before the sample
		memtrackEvent(11, "Malloc", 1, 100),
		memtrackEvent(12, "Free", 9, 0),
		memtrackEvent(13, "Mmap", 8, 4096),
		memtrackEvent(14, "Realloc", 2, 300),
		memtrackEvent(16, "Calloc", 3, 50),
		memtrackEvent(15, "Free", 2, 0), // recorded late
	), b
}

func TestCodSpeedMemory(t *testing.T) {
	events, timestamps := memtrackRun(t)
	enc, err := zstd.NewWriter(nil)
	if err != nil {
		t.Fatal(err)
	}
	packed := string(enc.EncodeAll(events[100:], enc.EncodeAll(events[:100], nil)))
	beside := func(b []byte) map[string]string { return map[string]string{"ExecutionTimestamps.msgpack": string(b)} }
	const want = `
		codspeed
		f.rs: a peak_allocated_bytes 300 bytes lower
		f.rs: a allocated_bytes 450 bytes lower
		f.rs: a allocations 3 items lower
		f.rs: idle peak_allocated_bytes 0 bytes lower
		f.rs: idle allocated_bytes 0 bytes lower
		f.rs: idle allocations 0 items lower`
	runCases(t, []parseCase{
		{name: "two frames", in: packed, sidecars: beside(timestamps), want: want},
		{name: "not packed", in: string(events), sidecars: beside(timestamps), want: want},
		{name: "cut in a frame", in: packed[:len(packed)-5], sidecars: beside(timestamps), cause: result.ErrIncomplete},
		{name: "cut in an event", in: string(events[:len(events)-2]), sidecars: beside(timestamps), cause: result.ErrIncomplete},
		{name: "no timestamps yet", in: packed, cause: result.ErrIncomplete},
		{name: "timestamps cut", in: packed, sidecars: beside(timestamps[:40]), cause: result.ErrIncomplete},
		{name: "of another run", in: string(memtrackEvent(99, "Malloc", 1, 1)), sidecars: beside(timestamps),
			want: "error: in: no allocation event lies in any sample of ExecutionTimestamps.msgpack: the two files may be of different runs"},
	})
}

// FuzzCodSpeedMemory varies both files, which FuzzParse cannot.
func FuzzCodSpeedMemory(f *testing.F) {
	events, timestamps := memtrackRun(f)
	f.Add(events, timestamps)
	f.Fuzz(func(t *testing.T, events, timestamps []byte) {
		const name = "1.MemtrackArtifact.msgpack"
		_, _ = parse(t, fstest.MapFS{name: {Data: events}, "ExecutionTimestamps.msgpack": {Data: timestamps}}, name, "codspeed")
	})
}
