package profiles

import (
	"slices"
	"strings"
)

// A Frame is a box of a flame graph: a function at one place in the tree of calls.
type Frame struct {
	Name  string
	Depth int
	// Left and Width are fractions of the graph. The width stands for both sides
	// together, so that a function which only one of them has is seen too.
	Left, Width float64
	// Base and Head include what it calls.
	Base, Head float64
}

const (
	maxFrames, maxDepth = 600, 64
	minWidth            = 0.003
)

// flame lays the stacks out. Where there would be too many boxes, it leaves out the narrowest.
func flame(stacks []weighted) []Frame {
	var total float64
	for _, w := range stacks {
		total += w.base + w.head
	}
	var (
		frames []Frame
		layOut func(stacks []weighted, depth int, left float64)
	)
	layOut = func(stacks []weighted, depth int, left float64) {
		// Sorting in place groups the calls without copying the stacks at each depth.
		stacks = slices.DeleteFunc(stacks, func(w weighted) bool { return len(w.frames) <= depth })
		slices.SortFunc(stacks, func(a, b weighted) int { return strings.Compare(a.name(depth), b.name(depth)) })
		for len(stacks) > 0 {
			f, n := Frame{Name: stacks[0].name(depth), Depth: depth, Left: left}, 0
			for ; n < len(stacks) && stacks[n].name(depth) == f.Name; n++ {
				f.Base, f.Head = f.Base+stacks[n].base, f.Head+stacks[n].head
			}
			if f.Width = (f.Base + f.Head) / total; f.Width >= minWidth {
				if frames = append(frames, f); depth+1 < maxDepth {
					layOut(stacks[:n], depth+1, left)
				}
			}
			stacks, left = stacks[n:], left+f.Width
		}
	}
	layOut(slices.Clone(stacks), 0, 0)
	for least := minWidth; len(frames) > maxFrames; least *= 1.5 {
		frames = slices.DeleteFunc(frames, func(f Frame) bool { return f.Width < least })
	}
	return slices.Clone(frames)
}
