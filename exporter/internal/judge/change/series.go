package change

import (
	"math"
	"slices"
)

const (
	// minShift is the smallest shift that counts, in logarithms. The rank test is set for about
	// one false alarm a year, and a quiet suite must not have one for a change that nobody would act on.
	minShift = 0.04
	// minHistory is how many points a level needs before a shift from it can be found.
	minHistory = 12
	// lookCost is taken off the evidence of a rank test to put it on the scale of the
	// detector's. It pays for testing each commit several times, in up to three ways.
	lookCost = 6.0
	// measuredCost and suiteCost are paid on top by the measured values, where adjusted
	// ones are tested too, and by the suite's median.
	measuredCost, suiteCost = 0.75, 1.25
	// The measured values must show measuredShare of an adjusted shift. Each of the
	// closestPeers must leave mostShare of it unexplained.
	measuredShare, mostShare, closestPeers = 0.25, 0.5, 4
	// A track takes part in the suite's shift if its own values have followEvidence for it.
	followEvidence = 3
	// The way back from a shift needs only returnEvidence, since its size is known.
	returnEvidence = 4.5
	// RecoveredShare is how much of a step may be left for it to count as undone.
	RecoveredShare = 0.25
)

// A Series is a track's recent results in logarithms, in the three forms that are
// tested: as measured; adjusted, with the noise that it shares with its peers taken out;
// and the median of the suite. The second shows one slow workload. The third shows
// a slow suite, which the second takes for slow machines.
type Series struct {
	Measured []float64
	// Adjusted is nil if the track shares no noise, and suite if it has too few peers.
	Adjusted, suite []float64
	Prediction
	// runs has the panel's index of each point.
	runs []int
}

// Series returns a track's series, without the runs in which it has no result.
func (p *Panel) Series(track Peer) *Series {
	s := &Series{Prediction: p.predict(track), Measured: make([]float64, 0, len(track.X)), runs: make([]int, 0, len(track.X))}
	for i, x := range track.X {
		if math.IsNaN(x) {
			continue
		}
		s.Measured, s.runs = append(s.Measured, x), append(s.runs, i)
		if s.Noise != nil {
			s.Adjusted = append(s.Adjusted, x-s.Noise[i])
		}
		// A track that shares no noise gains nothing from what the suite does.
		if s.Noise != nil && p.median != nil {
			s.suite = append(s.suite, p.median[i])
		}
	}
	return s
}

// Strongest returns the shift with the most evidence among the points from one index up to
// another, if that is as much as wanted. The evidence is on the scale of the detector's, in a suite
// of so many tracks.
func (s *Series) Strongest(from, to, tracks int, wanted float64) (best Shift, ok bool) {
	if to-from < minHistory+MinLevel {
		return Shift{}, false
	}
	measured, placeIn := s.Measured[from:to], []float64(nil)
	consider := func(x []float64, cost float64, holds func(Shift) bool) {
		shift := strongestShift(x, minHistory, wanted+cost)
		if shift.Evidence -= cost; math.Abs(shift.Size) >= minShift && holds(shift) {
			best, placeIn, wanted = shift, x, shift.Evidence
		}
	}
	always := func(Shift) bool { return true }
	if s.Adjusted == nil {
		consider(measured, lookCost, always)
	} else {
		consider(measured, lookCost+measuredCost, always)
		consider(s.Adjusted[from:to], lookCost, func(shift Shift) bool { return s.MovedItself(from, to, shift) })
	}
	own := best
	if s.suite != nil {
		// The suite's median is one test, however many tracks it is made of.
		consider(s.suite[from:to], lookCost+suiteCost-math.Log(float64(tracks)), func(shift Shift) bool {
			size := SizeAt(measured, shift.Index)
			return size/shift.Size >= mostShare && rankEvidence(ranksOf(measured), shift.Index) >= followEvidence
		})
	}
	if placeIn == nil {
		return Shift{}, false
	}
	index := place(placeIn, best)
	if best != own {
		best.Size = SizeAt(measured, best.Index) // Each track has its own share of the suite's shift.
	}
	best.Index = from + index
	return best, true
}

// CommitsToProve estimates how many more commits would give a shift from [Series.Strongest] the evidence
// that it needs, given how many it has. Each adds about as much as those did.
func (s Shift) CommitsToProve(commits int, needed float64) int {
	return max(int(math.Ceil(float64(commits)*(needed-s.Evidence)/max(s.Evidence+lookCost, 1))), 1)
}

// MovedItself reports whether an adjusted shift is the track's own. If its peers moved
// and it did not, the adjusted values shift too, the other way.
func (s *Series) MovedItself(from, to int, shift Shift) bool {
	if SizeAt(s.Measured[from:to], shift.Index)/shift.Size < measuredShare {
		return false
	}
	witnesses := 0
	for _, p := range s.closest {
		// A peer with a shift of its own there cannot tell how slow those runs were.
		if slices.ContainsFunc(p.shifts, func(i int) bool { return max(i-s.runs[from+shift.Index], s.runs[from+shift.Index]-i) <= placeReach }) {
			continue
		}
		x := slices.Clone(s.Measured[from:to])
		for i := range x {
			x[i] -= p.weight * p.centred[s.runs[from+i]]
		}
		if SizeAt(x, shift.Index)/shift.Size < mostShare {
			return false
		}
		if witnesses++; witnesses == closestPeers {
			break
		}
	}
	return witnesses > 0
}

// forms returns the track's own values between two indexes: as measured, and adjusted if it can be.
func (s *Series) forms(from, to int) [][]float64 {
	if s.Adjusted == nil {
		return [][]float64{s.Measured[from:to]}
	}
	return [][]float64{s.Measured[from:to], s.Adjusted[from:to]}
}

// Shows reports whether the points from one index up to another still bear out a shift
// that was found earlier, if only for a few points.
func (s *Series) Shows(from, to int, shift Shift) bool {
	for _, points := range []int{MinLevel, promptPoints, sizeAfter} {
		for _, x := range s.forms(from, min(shift.Index+points, to)) {
			if SizeAt(x, shift.Index-from)/shift.Size >= mostShare {
				return true
			}
		}
	}
	return false
}

// Return returns the shift that undoes another before an index, if there is one. From
// is where the level before that other begins.
func (s *Series) Return(from, to int, shift Shift) (Shift, bool) {
	at, forms := shift.Index-from, s.forms(from, to)
	// The adjusted values decide if they show the shift. Those of a slow suite never moved.
	x := forms[len(forms)-1]
	if SizeAt(x[:at+min(MinLevel, len(x)-at)], at)/shift.Size < mostShare {
		x = forms[0]
	}
	back := strongestShift(x[at:], MinLevel, returnEvidence)
	if -back.Size/shift.Size < mostShare {
		return Shift{}, false
	}
	index := at + place(x[at:], back)
	left := func(x []float64) float64 { return SizeAt(slices.Concat(x[:at], x[index:]), at) / shift.Size }
	return Shift{Index: from + index, Size: -shift.Size, Evidence: max(back.Evidence-lookCost, 0)},
		left(x) <= RecoveredShare && left(forms[0]) < 1-RecoveredShare
}
