package demo

import "path"

const (
	runNoise    = 0.008
	repeatNoise = 0.004
)

var phases = []string{"parse", "typecheck", "optimise/inline", "optimise/fold", "codegen"}

var workloads = []struct {
	name string
	// millis holds the time of each of phases, in milliseconds.
	millis []float64
}{
	{"hello", []float64{2, 3, 0.5, 0.4, 4}},
	{"generics", []float64{14, 160, 45, 18, 60}},
	{"large_module", []float64{120, 310, 150, 95, 420}},
	{"shaders", []float64{25, 40, 110, 70, 85}},
}

// An event multiplies the time of one phase of a workload by factor, for the
// commits in [from, until).
type event struct {
	workload, phase string
	from, until     int
	factor          float64
}

var events = []event{
	{"large_module", "codegen", 18, Commits, 0.7},   // an improvement
	{"shaders", "optimise/inline", 30, 38, 1.45},    // a regression that is reverted
	{"generics", "typecheck", 56, Commits, 1.4},     // a regression that is still open,
	{"large_module", "typecheck", 56, Commits, 1.1}, // and its smaller effect on another workload
}

// compiler times the phases of a compiler on a quiet machine.
func compiler(r *run) {
	for _, w := range workloads {
		levels := make([]float64, len(phases))
		for i, phase := range phases {
			levels[i] = w.millis[i] * factor(w.name, phase, r.index) * r.noise(runNoise)
		}
		for range repetitions {
			line := func(phase string, millis float64) {
				r.add(w.name, "machine=demo-machine,phase="+phase+",toolchain=demo-1.0", millis)
			}
			var total, optimise float64
			for i, phase := range phases {
				millis := levels[i] * r.noise(repeatNoise)
				line(phase, millis)
				if total += millis; path.Dir(phase) == "optimise" {
					optimise += millis
				}
			}
			// A parent phase takes a little longer than its children together, as in real
			// timers.
			own := func(share float64) float64 { return w.millis[0] * share * r.noise(runNoise) }
			inOptimise := own(0.3)
			line("optimise", optimise+inOptimise)
			line("total", total+inOptimise+own(0.5))
		}
	}
}

func factor(workload, phase string, index int) float64 {
	for _, e := range events {
		if e.workload == workload && e.phase == phase && e.from <= index && index < e.until {
			return e.factor
		}
	}
	return 1
}
