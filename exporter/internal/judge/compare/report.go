package compare

import (
	"github.com/benchtail/benchtail/exporter/internal/profiles"
	"github.com/benchtail/benchtail/parsers/result"
)

// A Report is the outcome of a comparison. All its numbers are finite.
type Report struct {
	// Sides has the base first.
	Sides []Source `json:"sides"`
	// Comparisons has each head against the base, and then each pair of heads.
	Comparisons []Comparison `json:"comparisons"`
	// Variants is set only if there are several heads.
	Variants []Variant `json:"variants,omitempty"`
	Warnings []string  `json:"warnings,omitempty"`
}

// againstBase leaves out the comparisons of heads with each other.
func (r *Report) againstBase() []Comparison { return r.Comparisons[:len(r.Sides)-1] }

// A Comparison is one side against another.
type Comparison struct {
	// Base and Head are indexes into the report's sides.
	Base     int       `json:"base"`
	Head     int       `json:"head"`
	Counts   Counts    `json:"counts"`
	Geomeans []Geomean `json:"geomeans,omitempty"`
	// Rows are worst first.
	Rows []Row `json:"rows"`
	// Profiles list the functions behind the worst rows, where both sides have profiles.
	Profiles []*profiles.Diff `json:"profiles,omitempty"`
}

// A Verdict is the conclusion about one row.
type Verdict string

// The verdicts. Slower is worse and Faster is better, whatever the measure.
const (
	Slower Verdict = "slower"
	Faster Verdict = "faster"
	// Changed is for a measure with no better direction.
	Changed   Verdict = "changed"
	Unjudged  Verdict = "cannot judge"
	Missing   Verdict = "missing"
	New       Verdict = "new"
	Unchanged Verdict = "unchanged"
)

// Counts are the number of rows with each verdict.
type Counts struct {
	Slower    int `json:"slower"`
	Faster    int `json:"faster"`
	Changed   int `json:"changed"`
	Unjudged  int `json:"cannot_judge"`
	Missing   int `json:"missing"`
	New       int `json:"new"`
	Unchanged int `json:"unchanged"`
}

// A Geomean is the geometric mean of a measure, over the workloads that are
// above zero on both sides.
type Geomean struct {
	Measure   string      `json:"measure"`
	Unit      result.Unit `json:"unit"`
	Workloads int         `json:"workloads"`
	Base      float64     `json:"base"`
	Head      float64     `json:"head"`
	Delta     float64     `json:"delta"`
}

// A Subject is what a row is about.
type Subject struct {
	// Suite, Toolchain and Machine are set only where rows would be alike without them.
	Suite     string           `json:"suite,omitempty"`
	Toolchain string           `json:"toolchain,omitempty"`
	Machine   string           `json:"machine,omitempty"`
	Group     string           `json:"group,omitempty"`
	Workload  string           `json:"workload"`
	Phase     string           `json:"phase"`
	Measure   string           `json:"measure"`
	Unit      result.Unit      `json:"unit"`
	Better    result.Direction `json:"better,omitempty"`
}

// A Row is one measure of one workload. A phase has a row of its own only if it
// has changed and its total has not.
type Row struct {
	Subject
	Verdict Verdict `json:"verdict"`
	// Base is nil in a new row, and Head in a missing one.
	Base *Summary `json:"base,omitempty"`
	Head *Summary `json:"head,omitempty"`
	// Delta is the change as a fraction of the base. It is nil for a change from 0.
	Delta *float64 `json:"delta,omitempty"`
	// AdjustedDelta is the change that was judged, where that is not the one measured: it is without
	// the offset between two machines, or without the noise that all workloads of a run share.
	AdjustedDelta *float64 `json:"adjusted_delta,omitempty"`
	// Basis says where the estimate of the noise comes from.
	Basis Basis `json:"basis,omitempty"`
	// P is the two-sided p-value, before the correction for the number of tests.
	P *float64 `json:"p,omitempty"`
	// Threshold is the smallest change that would have counted, as a fraction.
	Threshold float64 `json:"threshold,omitempty"`
	// Reason says why the row is [Unjudged].
	Reason string `json:"reason,omitempty"`
	// Reruns estimates how many more runs of the head would settle an [Unjudged] row.
	Reruns int `json:"reruns,omitempty"`
	// Accepted reports that it is [Slower] and does not fail the gate: it was named as intended, or is muted.
	Accepted bool `json:"accepted,omitempty"`
	// Phases account for most of the change, the largest first.
	Phases []PhaseShare `json:"phases,omitempty"`
}

// A Basis is the data that a row's noise is estimated from.
type Basis string

// The bases.
const (
	ByHistory     Basis = "history"
	ByReruns      Basis = "reruns"
	ByRepetitions Basis = "repetitions"
	// BySpread uses the spread that the harness reports, where it gives no repetitions.
	BySpread Basis = "spread"
)

// A Summary is one side's result in a row, with its reruns pooled.
type Summary struct {
	// Value is the median of the Samples.
	Value   float64 `json:"value"`
	Samples int     `json:"samples"`
	Runs    int     `json:"runs"`
}

// A PhaseShare is the part of a change that a phase accounts for.
type PhaseShare struct {
	Phase string  `json:"phase"`
	Base  float64 `json:"base"`
	Head  float64 `json:"head"`
	Share float64 `json:"share"`
}

// A Variant is one measure of one workload on all sides.
type Variant struct {
	Subject
	// Values has an entry for each side, which is nil if that side has no result.
	Values []*float64 `json:"values"`
}
