// Package change answers whether a value has changed: how noisy its history is,
// how large a change must be to count, whether it is for the worse, and which
// phases account for it.
//
// Steps, comparisons and the page all ask here, so they hold a change to the
// same standard. The package has no state, and knows nothing of the ledger.
package change

import (
	"math"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// FalseAlarms is the chance that noise alone changes any of the values that
	// are tested together, in either direction.
	FalseAlarms = 0.05
	// Least is the smallest relative change that counts, however exact the track.
	Least = 0.001
)

// Matters reports whether a change is as large as a relative and an absolute minimum.
func Matters(before, after, relative, absolute float64) bool {
	size := math.Abs(after - before)
	return size > 0 && size >= absolute && size >= max(relative, Least)*math.Abs(before)
}

// Verdict returns [series.VerdictRegression], [series.VerdictImprovement] or,
// where the better direction is not known, [series.VerdictChange].
func Verdict(before, after float64, better result.Direction) string {
	switch {
	case better == result.UnknownDirection:
		return series.VerdictChange
	case better != result.Neither && (after < before) == (better == result.Lower):
		return series.VerdictImprovement
	}
	return series.VerdictRegression
}

// Size ranks changes so that a halving is as large as a doubling. A change from
// or to 0, or of sign, has no ratio, and ranks above all others.
func Size(before, after float64) float64 {
	switch {
	case before == after:
		return 0
	case before == 0 || after == 0 || (before < 0) != (after < 0):
		return math.Inf(1)
	}
	return math.Abs(math.Log(after / before))
}

// Significant reports whether two results differ by more than their track's noise
// explains, as one of so many tests. The noise must be [SumOfSquares.Known].
func Significant(before, after float64, noise SumOfSquares, tests int) bool {
	scale := NewScale(min(before, after), before, after)
	stdErr := math.Sqrt(2 * noise.Variance()) // Both have noise.
	return before != after && (stdErr == 0 || TwoSided((scale.To(after)-scale.To(before))/stdErr, noise.DF) <= FalseAlarms/float64(tests))
}
