package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// slowedProgram has two benchmarks. Only checksum depends on ROUNDS, so one build gives both sides.
const slowedProgram = `package codec

import (
	"os"
	"strconv"
	"testing"
)

var (
	rounds, _ = strconv.Atoi(os.Getenv("ROUNDS"))
	data      = make([]byte, 20000)
	sink      uint64
)

//go:noinline
func checksum() (h uint64) {
	for range rounds {
		for _, b := range data {
			h = h*31 + uint64(b) ^ h>>7
		}
	}
	return h
}

//go:noinline
func scan() (h uint64) {
	for range 2 {
		for _, b := range data {
			h = h*33 + uint64(b) ^ h>>5
		}
	}
	return h
}

func decode() uint64 { return scan() + checksum() }

func BenchmarkDecode(b *testing.B) {
	for b.Loop() {
		sink += decode()
	}
}

func BenchmarkScan(b *testing.B) {
	for b.Loop() {
		sink += scan()
	}
}
`

// profileSlowedProgram leaves results.txt and cpu.pprof in the folders old and new of dir.
func profileSlowedProgram(t *testing.T, dir string) {
	check(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/codec\ngo 1.24\n"), 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "codec_test.go"), []byte(slowedProgram), 0o600))
	// A fixed number of iterations gives as many samples on a busy machine as on an idle one.
	// The slower side has fewer, as it would in a fixed time.
	for _, side := range []struct{ name, rounds, iterations string }{{"old", "1", "3000x"}, {"new", "40", "300x"}} {
		check(t, os.Mkdir(filepath.Join(dir, side.name), 0o700))
		cmd := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-bench=.", "-benchtime="+side.iterations, "-cpuprofile="+filepath.Join(side.name, "cpu.pprof"))
		cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "ROUNDS="+side.rounds, "GOFLAGS=", "GOWORK=off"), t.Output()
		out, err := cmd.Output()
		check(t, err)
		check(t, os.WriteFile(filepath.Join(dir, side.name, "results.txt"), out, 0o600))
	}
}

func TestTheFunctionThatWasMadeSlowerIsNamed(t *testing.T) {
	t.Parallel()
	dir, drops := t.TempDir(), t.TempDir()
	profileSlowedProgram(t, dir)
	p := startProcess(t, drops, t.TempDir())
	run := func(args ...string) string {
		t.Helper()
		cmd := binary(append(args, "--server", p.url)...)
		cmd.Dir, cmd.Stderr = dir, t.Output()
		out, err := cmd.Output()
		check(t, err)
		return string(out)
	}
	push := func(commit string, args ...string) string {
		t.Helper()
		return run(append([]string{"push", "--no-detect", "--suite=codec", "--commit=" + commit}, args...)...)
	}
	if out := push("aaaa111", "old/results.txt", "--profile", "old/cpu.pprof"); !strings.Contains(out, "and 1 profile") {
		t.Errorf("push said %q", out)
	}
	push("bbbb222", "new", "--to-dir", drops)
	push("cccc333", "new/cpu.pprof")
	push("cccc333", "new/results.txt")
	eventually(t, "the profile in the drop folder", func() bool {
		_, reply := p.request(http.MethodGet, "/api/benchtail/v1/compare?base=aaaa111&head=bbbb222", nil)
		return strings.Contains(reply, `"functions"`)
	})
	check(t, os.Link(filepath.Join(dir, "old/results.txt"), filepath.Join(dir, "v1.txt")))
	check(t, os.Link(filepath.Join(dir, "old/cpu.pprof"), filepath.Join(dir, "v1.cpu.pprof")))

	const slowed = "example.com/codec.checksum"
	for _, sides := range [][2]string{{"old", "new"}, {"v1.txt", "new"}, {"aaaa111", "bbbb222"}, {"aaaa111", "cccc333"}, {"aaaa111", "new"}} {
		var r struct {
			Comparisons []struct {
				Profiles []struct {
					Under, Basis string
					Functions    []struct {
						Name       string
						Base, Head float64
					}
				}
			}
		}
		check(t, json.Unmarshal([]byte(run("compare", "-o", "json", sides[0], sides[1])), &r))
		found := false
		for _, d := range r.Comparisons[0].Profiles {
			// Timings on a busy machine are loose, and the function was made 40 times slower.
			if d.Under == "BenchmarkDecode" && d.Basis == "per_operation" && len(d.Functions) > 0 {
				found = d.Functions[0].Name == slowed && d.Functions[0].Head > 2*d.Functions[0].Base
			}
		}
		if !found {
			t.Errorf("%v: got %+v", sides, r)
		}
	}
	for _, output := range []string{"table", "markdown"} {
		if out := run("compare", "-o", output, "old", "new"); !strings.Contains(out, slowed) || !strings.Contains(out, "per operation") {
			t.Errorf("the %s is:\n%s", output, out)
		}
	}

	_, page := p.request(http.MethodGet, "/compare?base=aaaa111&head=bbbb222", nil)
	if !strings.Contains(page, `class="worse"><title>`+slowed) {
		t.Errorf("the flame graph does not mark the function:\n%s", page)
	}
	for id, side := range []string{"old", "new"} {
		want, err := os.ReadFile(filepath.Join(dir, side, "cpu.pprof"))
		check(t, err)
		offered := false
		for n := 1; n <= 3; n++ {
			link := fmt.Sprint("api/benchtail/v1/profiles/p", n)
			_, got := p.request(http.MethodGet, "/"+link, nil)
			offered = offered || got == string(want) && strings.Contains(page, link)
		}
		if !offered {
			t.Errorf("the page does not offer the file of side %d", id)
		}
	}
	if _, runs := p.request(http.MethodGet, "/api/benchtail/v1/runs", nil); strings.Contains(runs, "pprof") {
		t.Errorf("a profile is rejected or stray: %s", runs)
	}
}
