package parsers_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"golang.org/x/perf/benchfmt"

	"github.com/benchtail/benchtail/parsers"
)

// rows is the size of a large real suite. As JSON it is about 1 MB.
const rows = 2652

func BenchmarkParse(b *testing.B) {
	for _, in := range []struct {
		name string
		data []byte
	}{
		{"slang", slangInput()},
		{"gbench", gbenchInput()},
		{"lineprotocol", lineProtocolInput()},
	} {
		b.Run(in.name, func(b *testing.B) {
			b.SetBytes(int64(len(in.data)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := parsers.Parse(sharedBytes(in.data), "in", ""); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkGoText compares gobench with a bare benchfmt, which keeps nothing. They
// take turns so that both run under the same load. Each turn is long enough to
// collect its own garbage.
func BenchmarkGoText(b *testing.B) {
	const turn = 50
	timed := func(read func()) time.Duration {
		began := time.Now()
		for range turn {
			read()
		}
		return time.Since(began)
	}
	for _, count := range []int{1, 10} {
		b.Run(fmt.Sprint("count=", count), func(b *testing.B) {
			data := gobenchInput(count)
			var own, bare time.Duration
			for b.Loop() {
				own += timed(func() {
					if _, err := parsers.Parse(sharedBytes(data), "in", ""); err != nil {
						b.Fatal(err)
					}
				})
				bare += timed(func() {
					n := 0
					for r := benchfmt.NewReader(bytes.NewReader(data), "in"); r.Scan(); {
						n++
					}
					if n != rows {
						b.Fatalf("read %d results", n)
					}
				})
			}
			b.ReportMetric(0, "ns/op") // It would be the sum of both.
			b.ReportMetric(own.Seconds()/bare.Seconds(), "times-benchfmt")
			b.ReportMetric(float64(b.N*turn*len(data))/1e6/own.Seconds(), "MB/s")
		})
	}
}

// generate joins what row writes for each of n values.
func generate(n int, separator string, row func(i int, v float64) string) string {
	random, parts := rand.New(rand.NewPCG(1, 2)), make([]string, n)
	for i := range parts {
		parts[i] = row(i, 100+900*random.Float64())
	}
	return strings.Join(parts, separator)
}

func slangInput() []byte {
	timers := generate(30, ",\n", func(i int, v float64) string {
		name := fmt.Sprint("timer", i)
		if tree := []string{"compileInner", "frontEndExecute", "generateOutput", "generateIR"}; i < len(tree) {
			name = tree[i]
		}
		return fmt.Sprintf(`      %q: {"median": %.2f, "min": %.2[2]f, "mean": %.3[2]f, "stdev": 1.5, "n": 3, "samples": [%.2[2]f, %.2[2]f, %.2[2]f]}`, name, v)
	})
	return []byte("[" + generate(41, ",\n", func(i int, _ float64) string {
		return fmt.Sprintf(`{"workload": "w%d", "size": 200, "mode": "target", "ok": true, "timers": {%s}}`, i, timers)
	}) + "]")
}

func gbenchInput() []byte {
	return []byte(`{"context": {"executable": "./forge"}, "benchmarks": [` + generate(rows, ",", func(i int, v float64) string {
		return fmt.Sprintf(`
    {
      "name": "BM_Compile/shaders/case_%d.wgsl",
      "family_index": %[1]d,
      "per_family_instance_index": 0,
      "run_name": "BM_Compile/shaders/case_%[1]d.wgsl",
      "run_type": "iteration",
      "repetitions": 1,
      "repetition_index": 0,
      "threads": 1,
      "iterations": 35007,
      "real_time": %.16e,
      "cpu_time": %.16[2]e,
      "time_unit": "ns"
    }`, i, v)
	}) + "]}")
}

func gobenchInput(count int) []byte {
	return []byte("goos: linux\ngoarch: amd64\npkg: example.com/forge\ncpu: Example\n" + generate(rows, "", func(i int, v float64) string {
		return fmt.Sprintf("BenchmarkCompile/case=%d-8   \t  350070\t%10.1f ns/op\t%8d B/op\t%8d allocs/op\n", i/count, v, 4096, 12)
	}))
}

func lineProtocolInput() []byte {
	return []byte(generate(rows, "", func(i int, v float64) string {
		return fmt.Sprintf("compile,workload=case_%d,commit=4f2a9c1e,machine=bench-01 time_ms=%.2f,rss_kib=2048i 1772442900\n", i, v)
	}))
}
