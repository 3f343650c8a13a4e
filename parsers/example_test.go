package parsers_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/benchtail/benchtail/parsers"
)

// Parse recognises the format, converts to base units, and pools repetitions.
func Example() {
	// For files on disk, use os.DirFS.
	fsys := fstest.MapFS{"results.txt": {Data: []byte(`commit: 4f2a9c1
goos: linux
pkg: example.com/codec
BenchmarkEncode-8   1000   1200 ns/op   64 B/op
BenchmarkEncode-8   1000   1250 ns/op   64 B/op
BenchmarkEncode-8   1000   1900 ns/op   64 B/op
PASS
`)}}
	file, err := parsers.Parse(fsys, "results.txt", "")
	if err != nil {
		log.Fatal(err)
	}
	for _, run := range file.Runs {
		fmt.Println(file.Format, "at", run.Commit)
		for _, s := range run.Samples {
			fmt.Printf("%s %s: %g %s, the median of %d\n", s.Workload, s.Measure, s.Value, s.Unit, len(s.Repetitions))
		}
	}
	// Output:
	// gobench at 4f2a9c1
	// BenchmarkEncode-8 time: 1.25e-06 seconds, the median of 3
	// BenchmarkEncode-8 allocated_bytes: 64 bytes, the median of 3
}

func ExampleParseLenient() {
	fsys := fstest.MapFS{"log.csv": {Data: []byte("name,time_ms\nstartup,40\nquery,1.2.3\nshutdown,5\n")}}
	file, badLine, err := parsers.ParseLenient(fsys, "log.csv", "")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(badLine)
	for _, s := range file.Runs[0].Samples {
		fmt.Println(s.Workload, s.Value, s.Unit)
	}
	// Output:
	// log.csv:3: column "time_ms": "1.2.3" is not a number
	// startup 0.04 seconds
	// shutdown 0.005 seconds
}
