package demo

import "fmt"

const slowFunction = "decodeValue;decodeString;unescape"

// benchmarks have the milliseconds that each of their stacks takes by itself.
var benchmarks = []struct {
	name   string
	stacks []stack
}{
	{"BenchmarkDecode", []stack{
		{"decodeValue", 0.6}, {"decodeValue;decodeNumber", 1.1}, {"decodeValue;decodeString", 0.9},
		{slowFunction, 0.5}, {"decodeValue;skipSpace", 0.7},
	}},
	{"BenchmarkEncode", []stack{{"encodeValue", 0.8}, {"encodeValue;appendNumber", 1.2}, {"encodeValue;appendString", 0.7}}},
	{"BenchmarkValidate", []stack{{"validate", 0.9}, {"validate;skipSpace", 0.6}}},
}

type stack struct {
	frames string
	millis float64
}

// library times a codec, which is profiled on either side of its regression.
func library(r *run) {
	const (
		upgradesAt, regressesAt = 36, 52
		samplesPerMilli         = 1000
	)
	toolchain, slowdown := "demo-1.0", 1.0
	if r.index >= upgradesAt {
		toolchain, slowdown = "demo-2.0", 1.12
	}
	for _, b := range benchmarks {
		var total float64
		for _, s := range b.stacks {
			millis := s.millis * slowdown * r.noise(runNoise)
			if s.frames == slowFunction && r.index >= regressesAt {
				millis *= 3.5
			}
			total += millis
			if r.index == regressesAt-1 || r.index == regressesAt {
				fmt.Fprintf(&r.profile, "%s;%s %.0f\n", b.name, s.frames, millis*samplesPerMilli)
			}
		}
		for range repetitions {
			r.add(b.name, "machine=demo-machine,toolchain="+toolchain, total*r.noise(repeatNoise))
		}
	}
}
