package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/display"
)

// maxReruns is the most that are worth asking for.
const maxReruns = 20

// reruns estimates how many more runs of the head would settle a row that cannot be judged,
// if they came out as those so far. It returns 0 if no sensible number would.
func (f *testFamily) reruns(t *test) int {
	if !t.betweenRuns() || t.unknownOffset {
		return 0
	}
	difference, _ := t.contrast()
	size, direction := math.Abs(difference), math.Copysign(1, difference)
	for more := 1; more <= maxReruns; more++ {
		then := *t
		then.head.N += float64(more)
		_, stdErr := then.contrast()
		threshold := max(f.critical.at(f.alpha, t.df+float64(more))*stdErr, then.spikeThreshold(direction, stdErr))
		// It is settled once it would count, or once a change as large as matters would have.
		if threshold <= size || t.Reason == reasonFew && threshold <= math.Log1p(maxThreshold) {
			return more
		}
	}
	return 0
}

// rerunNote says how many more runs would settle most of the rows that cannot be judged, or nothing.
func (c Comparison) rerunNote() string {
	var reruns []int
	for _, row := range c.Rows {
		if row.Reruns > 0 {
			reruns = append(reruns, row.Reruns)
		}
	}
	if len(reruns) == 0 {
		return ""
	}
	slices.Sort(reruns)
	more := reruns[len(reruns)*3/4]
	settled, _ := slices.BinarySearch(reruns, more+1)
	return fmt.Sprintf("About %s of the head would settle %d of the %d that cannot be judged.", display.Count(more, "more run"), settled, c.Counts.Unjudged)
}
