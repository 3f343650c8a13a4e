package steps

import "math"

// jumpPoints is the most points on each side of a boundary that its jump is
// measured on.
const jumpPoints = 25

// jumpScore fits a line to the points on each side of cut, and returns the t
// statistic of the gap between the two lines there. A slope or a bend scores about
// 0, so a high score tells a sudden step from a part of a drift. The score is
// negative for a gap against the change of level.
func (s *series) jumpScore(from, cut, to int) float64 {
	if min(cut-from, to-cut) < minLevel {
		return 0
	}
	left, right := fitLine(s.despiked(max(from, cut-jumpPoints), cut)), fitLine(s.despiked(cut, min(to, cut+jumpPoints)))
	gap := (right.mean - right.slope*right.n/2) - (left.mean + left.slope*left.n/2)
	variance := max((left.sumSquares+right.sumSquares)/(left.n+right.n-4), s.sigma*s.sigma)
	variance *= (left.edgeVariance() + right.edgeVariance()) * varianceInflation(s.correlation, min(left.n, right.n))
	return gap * math.Copysign(1, right.mean-left.mean) / math.Sqrt(variance)
}

// A line is a least-squares fit to n evenly spaced values.
type line struct {
	n, mean, slope float64
	// sumSquares is the sum of the squared residuals.
	sumSquares float64
}

// fitLine fits a line to y, which must have at least two values.
func fitLine(y []float64) line {
	l := line{n: float64(len(y)), mean: mean(y)}
	var sumXX, sumXY, sumYY float64
	for i, v := range y {
		dx, dy := float64(i)-(l.n-1)/2, v-l.mean
		sumXX, sumXY, sumYY = sumXX+dx*dx, sumXY+dx*dy, sumYY+dy*dy
	}
	l.slope = sumXY / sumXX
	l.sumSquares = sumYY - l.slope*sumXY
	return l
}

// edgeVariance returns the variance of the line half a point beyond either end, in
// units of the variance of one value.
func (l line) edgeVariance() float64 {
	return 1/l.n + 3*l.n/(l.n*l.n-1)
}

// sharpness returns the size of the jump at cut, relative to the usual movement
// between the points around it.
func (s *series) sharpness(from, cut, to int) float64 {
	jump := s.median(s.x[cut:min(to, cut+minLevel)]) - s.median(s.x[max(from, cut-minLevel):cut])
	// In a drift with little noise, every point is many sigmas from the one before. So
	// also compare the jump with the local slope.
	around := s.x[max(cut-minLevel, 0):min(cut+minLevel, len(s.x))]
	gaps := s.scratch[:len(around)-1]
	for i := range gaps {
		gaps[i] = (around[i+1] - around[i]) * math.Copysign(1, jump)
	}
	return math.Abs(jump) / max(s.sigma, median(gaps))
}
