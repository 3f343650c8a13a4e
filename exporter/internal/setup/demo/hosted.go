package demo

import "math"

// hosted times a web service on shared runners, whose speed differs from run to run.
func hosted(r *run) {
	const regressesAt = 46
	runner := r.noise(0.12)
	for i, name := range []string{"checkout", "export", "login", "render", "resize", "search", "signup", "upload"} {
		// A slow runner slows some workloads more than others.
		millis := float64(20+15*i) * math.Pow(runner, 0.8+0.05*float64(i)) * r.noise(runNoise)
		switch {
		case name == "search" && r.index >= regressesAt:
			millis *= 1.08
		case name == "upload" && r.random.IntN(3) == 0:
			millis *= 3 // A retry.
		}
		for range repetitions {
			r.add(name, "machine=hosted-runner,toolchain=demo-1.0", millis*r.noise(repeatNoise))
		}
	}
}
