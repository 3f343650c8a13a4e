package result_test

import (
	"fmt"

	"github.com/benchtail/benchtail/parsers/result"
)

// A track leaves out the commit, so it collects one benchmark's history.
// Another machine starts another track.
func Example() {
	startup := result.Key{Workload: "startup", Phase: result.TotalPhase, Measure: result.Time}
	run := func(commit, machine string, seconds float64) result.Run {
		return result.Run{
			Labels:  result.Labels{Suite: "app", Branch: result.DefaultBranch, Commit: commit, Machine: machine},
			Samples: []result.Sample{{Key: startup, Unit: result.Seconds, Better: result.Lower, Value: seconds}},
		}
	}
	runs := []result.Run{run("4f2a9c1", "x86", 0.41), run("9b07d3a", "x86", 0.45), run("9b07d3a", "arm", 0.62)}

	history := map[result.Track][]float64{}
	for _, r := range runs {
		for _, s := range r.Samples {
			history[r.Track(s.Key)] = append(history[r.Track(s.Key)], s.Value)
		}
	}
	fmt.Println("x86:", history[runs[0].Track(startup)])
	fmt.Println("arm:", history[runs[2].Track(startup)])
	// Output:
	// x86: [0.41 0.45]
	// arm: [0.62]
}
