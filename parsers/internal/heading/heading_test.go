package heading_test

import (
	"fmt"
	"testing"

	"github.com/benchtail/benchtail/parsers/internal/heading"
)

func TestARateKeepsItsScaleInTheValueOrTheName(t *testing.T) {
	// The measure, and what 1 is in the base unit.
	for name, want := range map[string]string{
		"down (Mb/sec)":        "down_bytes_per_second 125000",
		"down [Gb / s]":        "down_bytes_per_second 1.25e+08",
		"down Mb per second":   "down_bytes_per_second 125000",
		"down_Mb_per_s":        "down_bytes_per_second 125000",
		"down (MB/s)":          "down_bytes_per_second 1e+06",
		"size (Mb)":            "size_bytes 1e+06",
		"speed (Mpixels/s)":    "speed 1e+06",
		"speed (kops/second)":  "speed 1000",
		"speed (M/s)":          "speed 1e+06",
		"speed (Messages/s)":   "speed 1",
		"speed (keys/s)":       "speed 1",
		"speed (qubits/s)":     "speed 1",
		"speed (Mtriangles/s)": "speed_mtriangles_per_second 1",
		"speed (GFLOP/s)":      "speed_gflop_per_second 1",
	} {
		h := heading.Parse(name)
		if got := fmt.Sprintf("%s %g", h.Measure(), h.Unit.ToBase(1)); got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
}
