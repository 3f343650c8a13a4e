package compare

import (
	"slices"

	"golang.org/x/perf/benchmath"

	"github.com/benchtail/benchtail/parsers/result"
)

// A Side is the results of a base or a head.
type Side struct {
	Source
	Series []Series `json:"series"`
	// NoSuite reports that it is of files that name no suite.
	NoSuite bool `json:"-"`
}

// A Source describes where a side's results come from.
type Source struct {
	// Name is the side as it was given.
	Name string `json:"name"`
	// Note says which commit a name was taken to mean, where there was a choice.
	Note       string   `json:"note,omitempty"`
	Commits    []string `json:"commits,omitempty"`
	RunIDs     []string `json:"run_ids,omitempty"`
	Toolchains []string `json:"toolchains,omitempty"`
	Machines   []string `json:"machines,omitempty"`
	// SharedHardware reports that some of it ran beside other jobs.
	SharedHardware bool `json:"shared_hardware,omitempty"`
	// NamesMachine reports that it was asked for by its machine. Two such sides are judged though their machines differ.
	NamesMachine bool `json:"names_machine,omitempty"`
	// Incomplete says what the side lacks, such as shards. It is empty if nothing is missing.
	Incomplete string `json:"incomplete,omitempty"`
	// Paths are the side's files. Skipped names the files beside them that hold no results.
	Paths    []string  `json:"-"`
	Skipped  []string  `json:"skipped,omitempty"`
	Profiles []Profile `json:"profiles,omitempty"`
	// Warnings has those about how the side's runs were chosen, then those of the
	// harness. [Report.Warnings] includes them.
	Warnings []string `json:"warnings,omitempty"`
}

// sharesRun reports whether some of the same results are on both sides.
func (s Source) sharesRun(other Source) bool {
	intersect := func(a, b []string) bool {
		return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
	}
	return intersect(s.RunIDs, other.RunIDs) || intersect(s.Paths, other.Paths)
}

// A Series is a track's results on one side. It is sent as JSON under its Go field
// names, so those must not change.
type Series struct {
	result.Track
	Unit   result.Unit
	Better result.Direction
	// A change must reach MinChange, a fraction, and MinAbsoluteChange to count.
	MinChange, MinAbsoluteChange float64 `json:",omitempty"`
	// Ignore leaves the track out of the report, even if only one side sets it.
	Ignore bool `json:",omitempty"`
	// Muted makes a regression in it count as accepted.
	Muted bool `json:",omitempty"`
	// Runs are the reruns of one commit. There is at least one.
	Runs []Run
	// History has the runs of earlier commits, oldest first.
	History []Point `json:",omitempty"`
}

// A Run is a track's result in one run.
type Run struct {
	Value float64
	// Spread is the relative standard deviation within the run, or 0 if unknown.
	Spread      float64   `json:",omitempty"`
	Repetitions []float64 `json:",omitempty"`
	// Machine is empty if it is not known, or if its name changes with every run.
	Machine string `json:",omitempty"`
}

// A Point is a track's value in an earlier run. Points of the same run have the same Run.
type Point struct {
	Run   int64
	Value float64
	// Machine is as in [Run].
	Machine string `json:",omitempty"`
}

// samples returns the repetitions of all runs together.
func (s *Series) samples() []float64 {
	var all []float64
	for _, run := range s.Runs {
		if all = append(all, run.Repetitions...); len(run.Repetitions) == 0 {
			all = append(all, run.Value)
		}
	}
	return all
}

func (s *Series) values() []float64 {
	values := make([]float64, len(s.Runs))
	for i, run := range s.Runs {
		values[i] = run.Value
	}
	return values
}

// scaled returns a copy with each earlier point and each run multiplied by a factor, given its index.
func (s *Series) scaled(ofPoint, ofRun func(int) float64) *Series {
	c := *s
	c.History, c.Runs = slices.Clone(s.History), slices.Clone(s.Runs)
	for i := range c.History {
		c.History[i].Value *= ofPoint(i)
	}
	for i := range c.Runs {
		run := &c.Runs[i]
		run.Value, run.Repetitions = run.Value*ofRun(i), slices.Clone(run.Repetitions)
		for j := range run.Repetitions {
			run.Repetitions[j] *= ofRun(i)
		}
	}
	return &c
}

// summary pools the series' runs. It returns nil for a nil series.
func (s *Series) summary() *Summary {
	if s == nil {
		return nil
	}
	samples := s.samples()
	sum := &Summary{Value: s.Runs[0].Value, Samples: len(samples), Runs: len(s.Runs)}
	if len(s.Runs) > 1 {
		slices.Sort(samples)
		sum.Value = quantile(samples, 0.5)
	}
	return sum
}

// rankTest returns the p-value of benchstat's Mann-Whitney U test on the samples
// of two series.
func rankTest(base, head *Series) float64 {
	sample := func(s *Series) *benchmath.Sample {
		return benchmath.NewSample(s.samples(), &benchmath.DefaultThresholds)
	}
	return benchmath.AssumeNothing.Compare(sample(base), sample(head)).P
}
