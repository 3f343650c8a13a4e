package compare

import (
	"math"

	"github.com/benchtail/benchtail/exporter/internal/judge/change"
)

const (
	// minPeers is the fewest tracks whose noise is used to draw conclusions about one of them.
	minPeers = 30
	// maxPriorDF limits the weight of the prior, in degrees of freedom: even among
	// similar tracks, one may be much noisier.
	maxPriorDF = 16
)

// A prior is what the noise of all tracks of a measure says about the noise of
// one. It is pooled with that track's own, like a few more samples. It is fitted
// as in Smyth's moderated t-test.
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

// moderate pools s with the prior. It never lowers the variance, since quiet peers
// do not make a noisy track quiet.
func (p prior) moderate(s change.SumOfSquares) (variance, df float64) {
	both := s.Plus(change.SumOfSquares(p))
	return max(s.Variance(), both.Variance()), both.DF
}
