package steps

// A ramp is flat before start, changes linearly by rise, and is flat again from
// end.
type ramp struct {
	start, end int
	base, rise float64
	// gain is how much it reduces the sum of squared residuals, compared with a flat
	// line.
	gain float64
}

func (r ramp) at(i int) float64 {
	return r.base + r.rise*float64(min(max(i+1, r.start), r.end)-r.start)/float64(r.end-r.start)
}

// prefixSums holds running sums of a series, with which a step or a ramp can be
// fitted by least squares in constant time.
type prefixSums struct {
	n    int
	mean float64
	// plain[i] is the sum of the first i deviations from the mean. weighted[i] is the
	// same with each multiplied by its position, counting from 1.
	plain, weighted []float64
}

func newPrefixSums(y []float64) prefixSums {
	n := len(y)
	buffer := make([]float64, 2*(n+1))
	s := prefixSums{n: n, mean: mean(y), plain: buffer[:n+1], weighted: buffer[n+1:]}
	for i, v := range y {
		s.plain[i+1] = s.plain[i] + v - s.mean
		s.weighted[i+1] = s.weighted[i] + (v-s.mean)*float64(i+1)
	}
	return s
}

// level returns the mean of a segment minus the mean of the series.
func (s prefixSums) level(from, to int) float64 {
	return (s.plain[to] - s.plain[from]) / float64(to-from)
}

// flatGain returns how much the sum of squared residuals falls when a segment gets
// its own mean.
func (s prefixSums) flatGain(from, to int) float64 {
	sum := s.plain[to] - s.plain[from]
	return sum * sum / float64(to-from)
}

func (s prefixSums) bestStepGain() float64 {
	var best float64
	for cut := 1; cut < s.n; cut++ {
		best = max(best, s.flatGain(0, cut)+s.flatGain(cut, s.n))
	}
	return best
}

func (s prefixSums) fit(start, end int) ramp {
	n, span, after := float64(s.n), float64(end-start), float64(s.n-end)
	// This is a linear regression of the series on a ramp that goes from 0 to 1. It
	// needs the sums of that ramp, of its square, and of its product with the series.
	sum := (span+1)/2 + after
	sumSquares := (span+1)*(2*span+1)/(6*span) + after
	product := (s.weighted[end]-s.weighted[start]-float64(start)*(s.plain[end]-s.plain[start]))/span - s.plain[end]
	rise := product / (sumSquares - sum*sum/n)
	return ramp{start: start, end: end, base: s.mean - rise*sum/n, rise: rise, gain: rise * product}
}

// bestRamp returns the ramp with the highest gain that it can find. Trying every
// start and end would take quadratic time, so it searches a coarse grid, and then
// finer and finer grids around the best so far.
func (s prefixSums) bestRamp() ramp {
	best := s.fit(1, s.n)
	for stride, radius := max(s.n/12, 1), s.n; ; stride, radius = max(stride/2, 1), stride {
		around := best
		for start := max(around.start-radius, 1); start <= around.start+radius; start += stride {
			for end := min(around.end+radius, s.n); end >= max(around.end-radius, start+minSpan); end -= stride {
				if r := s.fit(start, end); r.gain > best.gain {
					best = r
				}
			}
		}
		if stride == 1 {
			return best
		}
	}
}
