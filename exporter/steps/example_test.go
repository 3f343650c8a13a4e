package steps_test

import (
	"fmt"

	"github.com/benchtail/benchtail/exporter/steps"
)

// This benchmark has one outlier, at index 4, and gets slower at index 12. Only
// the lasting change is reported.
func Example() {
	var points []steps.Point
	for _, millis := range []float64{
		100, 101, 99, 100, 140, 100, 101, 99, 100, 100, 101, 99,
		120, 121, 119, 120, 121, 120,
	} {
		points = append(points, steps.Point{Value: millis})
	}
	for _, s := range steps.Detect(points) {
		fmt.Printf("index %d: %g ms to %g ms, confirmed: %t\n", s.Index, s.Before, s.After, s.Confirmed)
	}
	// Output:
	// index 12: 100 ms to 120 ms, confirmed: true
}
