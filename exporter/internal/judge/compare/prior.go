package compare

import "math"

const (
	// leastPeers is how many tracks it takes to say something about one of them.
	leastPeers = 30
	// mostLent bounds what peers count for, in degrees of freedom: a suite of like
	// tracks may still have an odd one.
	mostLent = 16
)

// A prior is what the noise of all tracks of a measure says about that of one:
// as much as a few more samples would. It is fitted as in Smyth's moderated t.
type prior scatter

func fitPrior(peers []scatter) prior {
	var (
		logs   []float64
		chance float64 // the variance that logs would have if all tracks were alike
	)
	for _, s := range peers {
		if half := s.freedom / 2; s.variance() > 0 {
			logs, chance = append(logs, math.Log(s.variance()*half)-digamma(half)), chance+trigamma(half)
		}
	}
	if len(logs) < leastPeers {
		return prior{}
	}
	l := levelOf(logs)
	for freedom := float64(mostLent); freedom > 0; freedom -= 0.25 {
		if half := freedom / 2; trigamma(half) >= l.variance()-chance/l.n {
			return prior{freedom * math.Exp(l.mean+digamma(half)) / half, freedom}
		}
	}
	return prior{}
}

// moderate only ever raises a variance: quiet peers do not excuse a noisy track.
func (p prior) moderate(s scatter) (variance, freedom float64) {
	both := s.plus(scatter(p))
	return max(s.variance(), both.variance()), both.freedom
}
