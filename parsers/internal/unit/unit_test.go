package unit_test

import (
	"fmt"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/benchtail/benchtail/parsers/internal/unit"
)

func TestSplit(t *testing.T) {
	// The measure, what 1 is in the base unit, and the better direction.
	for name, want := range map[string]string{
		"ms":               "time 0.001 seconds lower",
		"time_µs":          "time 1e-06 seconds lower",
		"cpu_time_NS":      "cpu_time 1e-09 seconds lower",
		"build-real-ns":    "build-real 1e-09 seconds lower",
		"rss_kib":          "rss_bytes 1024 bytes lower",
		"rss_kb":           "rss_bytes 1000 bytes lower",
		"allocated_bytes":  "allocated_bytes 1 bytes lower",
		"bytes_per_second": "bytes_per_second 1 bytes_per_second higher",
		"read_MB/s":        "read_bytes_per_second 1e+06 bytes_per_second higher",
		"read_Mb/s":        "read_bytes_per_second 125000 bytes_per_second higher",
		"Mb/sec":           "bytes_per_second 125000 bytes_per_second higher",
		"Mbit/second":      "bytes_per_second 125000 bytes_per_second higher",
		"down_Mb_per_s":    "down_bytes_per_second 125000 bytes_per_second higher",
		"down_mb_per_s":    "down_bytes_per_second 1e+06 bytes_per_second higher",
		"qubits/s":         "qubits_per_second 1 items_per_second higher",
		"kbit/s":           "bytes_per_second 125 bytes_per_second higher",
		"ops_/s":           "ops__per_second 1 items_per_second higher",
		"ops_per_sec":      "ops_per_second 1 items_per_second higher",
		"hit_percent":      "hit_ratio 0.01 ratio ",
		"frame_count":      "frame_count 1 items ",
		"instructions":     "instructions 1 items lower",
		"score":            "score 1 value ",
		"variant_b":        "variant_b 1 value ",
		"ops_per_ms":       "ops_per_ms 1 value ",
		"ops-per-ms":       "ops-per-ms 1 value ",
		"cycles_per_byte":  "cycles_per_byte 1 value ",
		"latency_min":      "latency_min 1 value ",
	} {
		measure, u := unit.Split(name)
		if got := fmt.Sprintf("%s %g %s %s", measure, u.ToBase(1), u.Base, u.Better); got != want {
			t.Errorf("Split(%q) gives %q, want %q", name, got, want)
		}
	}
}

func TestShortDecimalsAreRoundedOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digits := rapid.Int64Range(0, 1e11).Draw(t, "digits")
		decimal := func(exponent int) float64 {
			v, err := strconv.ParseFloat(fmt.Sprintf("%de%d", digits, exponent), 64)
			if err != nil {
				t.Fatal(err)
			}
			return v
		}
		if got, want := unit.Nanoseconds.ToBase(decimal(-3)), decimal(-12); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}
