package series_test

import (
	"fmt"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// A program that queries benchtail can build its PromQL from these names. The
// name of a metric that holds measured values ends in their unit.
func Example() {
	metric := series.Latest.In(result.Seconds)
	fmt.Printf("%s{%s=%q, %s=%q}\n", metric, series.Suite, "compiler", series.Phase, result.TotalPhase)
	fmt.Println(series.Help(metric))
	// Output:
	// bench_latest_seconds{suite="compiler", phase="total"}
	// The newest value of a track.
}
