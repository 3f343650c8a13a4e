package compare

import (
	"math"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
)

const (
	// minPeers is how many tracks it takes to say something about one of them.
	minPeers = 30
	// maxPriorDF bounds what peers count for, in degrees of freedom: a suite of like
	// tracks may still have an odd one.
	maxPriorDF = 16
)

// A prior is what the noise of all tracks of a measure says about that of one:
// as much as a few more samples would. It is fitted as in Smyth's moderated t.
type prior change.SumOfSquares

func fitPrior(peers []change.SumOfSquares) prior {
	var (
		logs             []float64
		samplingVariance float64 // the variance that logs would have if all tracks were alike
	)
	for _, s := range peers {
		if half := s.DF / 2; s.Variance() > 0 {
			logs, samplingVariance = append(logs, math.Log(s.Variance()*half)-digamma(half)), samplingVariance+trigamma(half)
		}
	}
	if len(logs) < minPeers {
		return prior{}
	}
	l := change.LevelOf(logs)
	for df := float64(maxPriorDF); df > 0; df -= 0.25 {
		if half := df / 2; trigamma(half) >= l.Variance()-samplingVariance/l.N {
			return prior{Sum: df * math.Exp(l.Mean+digamma(half)) / half, DF: df}
		}
	}
	return prior{}
}

// moderate only ever raises a variance: quiet peers do not excuse a noisy track.
func (p prior) moderate(s change.SumOfSquares) (variance, df float64) {
	both := s.Plus(change.SumOfSquares(p))
	return max(s.Variance(), both.Variance()), both.DF
}
