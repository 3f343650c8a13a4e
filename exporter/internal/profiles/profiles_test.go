package profiles

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/benchtail/benchtail/parsers/result"
)

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return b.String()
}

func set(t *testing.T, text string) Set {
	t.Helper()
	p, err := Parse("f", []byte(text), Limit{MiB: 1})
	if err != nil {
		t.Fatal(err)
	}
	return Set{p}
}

func heapProfile(t *testing.T) string {
	var b bytes.Buffer
	if err := pprof.WriteHeapProfile(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestProfilesAreToldFromResults(t *testing.T) {
	for content, want := range map[string]bool{
		heapProfile(t): true, "main;a 1\nmain;f(int, char) 20\nmain 3\n": true, zipped("main;a 1\n"): true,
		"": false, "a 1\nb 2\n": false, "name;time\na;1\n": false, "w,k=a;b v=1 1700000000\n": false,
		"BenchmarkA 1 2 ns/op\n": false, zipped("goos: linux\n"): false, "\n\x04text": false,
	} {
		if got := Is("out", io.NewSectionReader(strings.NewReader(content), 0, int64(len(content)))); got != want {
			t.Errorf("%.40q: got %v", content, got)
		}
	}
}

func TestFoldedStacksReadTheSameHoweverTheyAreSaved(t *testing.T) {
	const text = "main;größe 3\nmain;b 1\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	want := Compare(set(t, "main;b 1\n"), set(t, text), Subject{})
	for _, saved := range []string{wide, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), zipped(text)} {
		if diff := cmp.Diff(want, Compare(set(t, "main;b 1\n"), set(t, saved), Subject{}), cmpopts.IgnoreUnexported(Diff{})); diff != "" || want.Functions[0].Name != "größe" {
			t.Errorf("%q gives %+v:\n%s", saved, want, diff)
		}
	}
}

func TestBadProfilesAreRefusedBeforeTheyTakeMemory(t *testing.T) {
	heap := heapProfile(t)
	for _, c := range []struct{ name, content, want string }{
		{"a.folded", "main;a 1\nmain;b\nmain;c 1\n", "a.folded:2: expected a stack and a count"},
		{"a.folded", "main;a 1\nmain;b", result.ErrIncomplete.Error()},
		{"a.pprof", heap[:len(heap)/2], result.ErrIncomplete.Error()},
		{"a.pprof", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff", "not in pprof's format"},
		{"a.folded", strings.Repeat("a;b 1\n", 200_000), "larger than 1 MiB (limits.profile_mib)"},
		{"a.pprof", zipped(strings.Repeat("\x00", 20<<20)), "unpacks to more than 1 MiB"},
		// Each of these empty samples has two bytes, and would be decoded into over a hundred.
		{"a.pprof", zipped(strings.Repeat("\x12\x00", 500_000)), "more than 8 MiB of memory"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Parse(c.name, []byte(c.content), Limit{MiB: 1})
		runtime.ReadMemStats(&after)
		if taken := after.TotalAlloc - before.TotalAlloc; !errors.As(err, new(*result.Error)) || !strings.Contains(err.Error(), c.want) || taken > 8<<20 {
			t.Errorf("got %v after %d bytes, want %q", err, taken, c.want)
		}
	}
}

// Both sides have 100 samples under BenchmarkA, which takes twice as long in the head.
const (
	baseStacks = "run;x/p.BenchmarkA;x/p.scan;sort.Ints 50\nrun;x/p.BenchmarkA;x/p.emit 50\nrun;x/p.BenchmarkAB;x/p.other 100\nrun;x/q.BenchmarkA;x/q.far 100\n"
	headStacks = "run;x/p.BenchmarkA;x/p.scan;sort.Ints 75\nrun;x/p.BenchmarkA;x/p.emit 25\nrun;x/p.BenchmarkAB;x/p.other 700\nrun;x/q.BenchmarkA;x/q.far 100\n"
)

func TestTheBasisFollowsWhatIsKnown(t *testing.T) {
	subject := func(workload, measure string, peers ...Workload) Subject {
		key := result.Key{Group: "x/p", Workload: workload, Phase: result.TotalPhase, Measure: measure}
		return Subject{Key: key, Unit: result.Seconds, Base: 10, Head: 20, Peers: append(peers, Workload{"x/p", workload})}
	}
	shares := []Function{{"sort.Ints", "x/p.scan", 0.5, 0.75}, {"x/p.emit", "", 0.5, 0.25}}
	for name, c := range map[string]struct {
		Subject
		basis Basis
		under string
		want  []Function
	}{
		"its own function": {subject("BenchmarkA-8", result.Time, Workload{"x/p", "BenchmarkAB-8"}, Workload{"x/q", "BenchmarkA-8"}), PerOperation, "BenchmarkA", []Function{{"sort.Ints", "x/p.scan", 5, 15}}},
		"sub-benchmarks":   {subject("BenchmarkA/1-8", result.Time, Workload{"x/p", "BenchmarkA/2-8"}), Share, "BenchmarkA", shares},
		"a rate":           {subject("BenchmarkA-8", "bytes_per_second"), Share, "BenchmarkA", shares},
		"one workload":     {subject("job", result.Time), PerOperation, "", []Function{{"x/p.other", "", 10.0 / 3, 20 * 7.0 / 9}}},
		"several":          {subject("job", result.Time, Workload{"", "next"}), Share, "", []Function{{"x/p.other", "", 1.0 / 3, 7.0 / 9}}},
	} {
		d := Compare(set(t, baseStacks), set(t, headStacks), c.Subject)
		if d.Under == "" {
			d.Functions = d.Functions[:1]
		}
		if diff := cmp.Diff(c.want, d.Functions, cmpopts.EquateApprox(1e-9, 0)); diff != "" || d.Basis != c.basis || d.Under != c.under {
			t.Errorf("%s: got the basis %s under %q:\n%s", name, d.Basis, d.Under, diff)
		}
	}
	if d := Compare(set(t, baseStacks), set(t, headStacks), subject("BenchmarkA-8", result.Allocations)); d != nil {
		t.Errorf("time explains allocations: %+v", d)
	}
}

func TestAChangeThatSamplingExplainsIsLeftOut(t *testing.T) {
	for _, c := range []struct {
		base, head string
		want       int
	}{
		{"m;a 10\nm;b 90\n", "m;a 14\nm;b 86\n", 0},
		{"m;a 1000\nm;b 9000\n", "m;a 1400\nm;b 8600\n", 2},
		{"m;a 0.10\nm;b 0.90\n", "m;a 0.14\nm;b 0.86\n", 2}, // Fractions are no count of samples.
	} {
		if got := Compare(set(t, c.base), set(t, c.head), Subject{}).Functions; len(got) != c.want {
			t.Errorf("%q: got %+v", c.head, got)
		}
	}
}

func TestAFlameGraphShowsWhatOnlyOneSideHas(t *testing.T) {
	got := Compare(set(t, "m;old 1\nm;z;y 1\n"), set(t, "m;z;y 1\nm;new 1\n"), Subject{}).Frames
	if diff := cmp.Diff([]Frame{
		{"m", 0, 0, 1, 1, 1}, {"new", 1, 0, 0.25, 0, 0.5}, {"old", 1, 0.25, 0.25, 0.5, 0}, {"z", 1, 0.5, 0.5, 0.5, 0.5}, {"y", 2, 0.5, 0.5, 0.5, 0.5},
	}, got); diff != "" {
		t.Error(diff)
	}
}
