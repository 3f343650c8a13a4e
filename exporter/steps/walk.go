package steps

import "math"

// Some counts, such as the size of a binary, are random walks: most commits move
// them a little, and each move lasts. They have no level to return to, so any two
// stretches differ. Only a move that is unlike the others is evidence of anything.
const (
	// A walk moves on at least this share of its points.
	walkMoveShare = 0.25
	// The variance of a walk's change over walkLag points is walkLag times that over
	// one. For noise around a level, the two are about equal. A series is a walk if it
	// reaches walkRatio of a walk's variance, plus walkMargin divided by the number of
	// points, because few points may reach it by chance.
	walkLag    = 8
	walkRatio  = 0.5
	walkMargin = 2
	// A walk seems to step where it has rested by chance and then moves on. So the test
	// includes walkPoints after a change. More would make a real drift look like a walk.
	walkPoints = 24
	// A jump is walkJump times the 95th percentile of the moves before it. A high
	// percentile allows for their heavy tail.
	walkJump = 4
)

// oftenMoves reports whether many of the points between from and to differ from the
// one before.
func (s *series) oftenMoves(from, to int) bool {
	moves := 0
	for i := from + 1; i < to; i++ {
		if s.x[i] != s.x[i-1] {
			moves++
		}
	}
	return float64(moves) >= walkMoveShare*float64(to-from)
}

// movePercentile returns a percentile of the distances between neighbouring points,
// between from and to.
func (s *series) movePercentile(from, to, percent int) float64 {
	moves := s.scratch[:to-from-1]
	for i := range moves {
		moves[i] = math.Abs(s.x[from+i+1] - s.x[from+i])
	}
	return nth(moves, (len(moves)-1)*percent/100)
}

// walksAt reports whether the series is a count that is a random walk around index
// i. This is a variance ratio test.
func (s *series) walksAt(i int) bool {
	from, to := max(i-window, 0), min(i+walkPoints, len(s.x))
	if !s.count || to-from <= flatPoints || !s.oftenMoves(from, to) {
		return false
	}
	lag := min(walkLag, (to-from)/3)
	// Steps last too. So that they do not make noise a walk, leave out the move at i and
	// clip the others.
	limit := s.movePercentile(from, to, 90)
	path := s.scratch[:to-from]
	path[0] = 0
	for k := 1; k < len(path); k++ {
		if path[k] = path[k-1]; from+k != i {
			path[k] += clip(s.x[from+k]-s.x[from+k-1], limit)
		}
	}
	return meanSquaredChange(path, lag) > (walkRatio+walkMargin/float64(to-from))*float64(lag)*meanSquaredChange(path, 1)
}

func meanSquaredChange(x []float64, lag int) float64 {
	var sum float64
	for i, v := range x[lag:] {
		sum += (v - x[i]) * (v - x[i])
	}
	return sum / float64(len(x)-lag)
}

// leavesWalk reports whether the point at i is a jump far beyond the usual moves of
// a random walk, and returns the evidence for that.
func (s *series) leavesWalk(i int) (evidence float64, ok bool) {
	move := s.x[i] - s.x[i-1]
	if i < flatPoints || math.Abs(move) < walkJump*s.noise {
		return 0, false
	}
	// Neither edge of a spike is a jump.
	if (s.x[i]-s.x[i-2])/move < 0.5 || (s.x[min(i+1, len(s.x)-1)]-s.x[i-1])/move < 0.5 {
		return 0, false
	}
	from := max(i-window, 0)
	usual := max(s.movePercentile(from, i, 95), minSigma)
	if math.Abs(move) < walkJump*usual || !s.walksAt(i) {
		return 0, false
	}
	// The divisor is the 95th percentile of |a| for a standard normal a.
	n := float64(i - from)
	return studentNegLogP(move/(usual/1.96), n-1) - math.Log(n), true
}

// againstWalk returns the evidence that c is not a random walk going on as before.
// It is a t-test of the moves during a drift against those before it.
func (s *series) againstWalk(c change) float64 {
	from := max(c.start-window, 0)
	if c.start == c.end || c.start-from < flatPoints {
		return 0
	}
	m, n := float64(c.end-c.start), float64(c.start-from-1)
	during, before := (s.x[c.end-1]-s.x[c.start-1])/m, (s.x[c.start-1]-s.x[from])/n
	variance := max(meanSquaredChange(s.x[from:c.end], 1), minSigma*minSigma)
	return studentNegLogP((during-before)/math.Sqrt(variance*(1/m+1/n)), m+n-2) - driftSearchPenalty(m+n)
}
