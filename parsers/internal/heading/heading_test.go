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
		"down Mb / s":          "down_bytes_per_second 125000",
		"downloadMbPerSec":     "download_bytes_per_second 125000",
		"down (Kib/s)":         "down_bytes_per_second 128",
		"down (KiB/s)":         "down_bytes_per_second 1024",
		"ops / s":              "ops_per_second 1",
		"speed (tx/s)":         "speed 1",
		"speed (1/s)":          "speed 1",
		"speed (matches/s)":    "speed_matches_per_second 1",
		"speed (megapixels/s)": "speed_megapixels_per_second 1",
		"speed (billion/s)":    "speed_billion_per_second 1",
		"speed (mrays/s)":      "speed_mrays_per_second 1",
		"speed (tops/s)":       "speed_tops_per_second 1",
		"speed (Pages/s)":      "speed 1",
		"mean / s":             "mean 1",
		"Latency p99 / ms":     "latency_p99 0.001",
		"time / milliseconds":  "time 0.001",
		"Requests avg / s":     "requests_avg_per_second 1",
		"I/O time / ms":        "i/o_time 0.001",
		"speed (examples/s)":   "speed 1",
		"t / s":                "t 1",
		"t/s":                  "t_per_second 1",
		"hit / s":              "hit_per_second 1",
		"Peak RAM / MB":        "peak_ram_bytes 1e+06",
		"size / bytes":         "size_bytes 1",
		"time / MB":            "time/mb 1",
		"speed (mops/s)":       "speed_mops_per_second 1",
		"speed (1000 ops/s)":   "speed_1000_ops_per_second 1",
		"speed (read MB/s)":    "speed_read_bytes_per_second 1e+06",
		"speed (Pbit/s)":       "speed_pbit_per_second 1",
		"speed (10^6 bits/s)":  "speed_10^6_bytes_per_second 0.125",
		"time / s":             "time 1",
		"build time/µs":        "build_time 1e-06",
		"rss / MB":             "rss_bytes 1e+06",
		"size (Mb)":            "size_bytes 1e+06",
		"speed (Mpixels/s)":    "speed 1e+06",
		"speed (kops/second)":  "speed 1000",
		"speed (M/s)":          "speed 1e+06",
		"speed (Messages/s)":   "speed 1",
		"speed (keys/s)":       "speed 1",
		"speed (qubits/s)":     "speed 1",
		"speed (Mtriangles/s)": "speed_mtriangles_per_second 1",
		"speed (GFLOP/s/op)":   "speed_gflop_per_second 1",
		"speed (GFLOP/s)":      "speed_gflop_per_second 1",
	} {
		h := heading.Parse(name)
		if got := fmt.Sprintf("%s %g", h.Measure(), h.Unit.ToBase(1)); got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
}
