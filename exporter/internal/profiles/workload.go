package profiles

import (
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/result"
)

// A Subject is the result whose change is to be explained. The zero Subject is a whole run.
type Subject struct {
	result.Key
	Unit       result.Unit
	Base, Head float64
	// Peers has each workload of the side that has more, the subject's own among them.
	Peers []Workload
}

// A Workload is one of those that ran while a side was profiled.
type Workload struct{ Group, Name string }

// Workloads returns the workloads of some tracks. One that ran in two environments counts twice.
func Workloads(tracks []result.Track) (workloads []Workload) {
	seen := map[result.Track]bool{}
	for _, t := range tracks {
		if t.Key = (result.Key{Group: t.Group, Workload: t.Workload}); !seen[t] {
			seen[t], workloads = true, append(workloads, Workload{t.Group, t.Workload})
		}
	}
	return workloads
}

// types returns the sample types that may explain the subject, the best first, and
// whether its value is made up of what they count.
func (s Subject) types() (names []string, proportional bool) {
	times := []string{"cpu", "wall", samplesType, weightType, "cycles"}
	switch {
	case s.Measure == "":
		return append(times, "alloc_space", "inuse_space", "space", "delay"), false
	case s.Measure == result.Allocations:
		return []string{"alloc_objects"}, true
	case s.Measure == result.AllocatedBytes:
		return []string{"alloc_space"}, true
	case s.Unit == result.Bytes:
		return []string{"inuse_space", "space"}, false
	}
	return times, s.Measure == result.Time || s.Measure == result.CPUTime
}

// parameters are what harnesses add to the name of a benchmark's function.
var parameters = regexp.MustCompile(`[/\[(<].*|-\d+$`)

// functionOf returns the bare name that a workload's function would have:
// BenchmarkEncode for BenchmarkEncode/256-8.
func functionOf(workload string) string {
	if i := strings.LastIndex(workload, "::"); i >= 0 {
		workload = workload[i+2:]
	}
	name := parameters.ReplaceAllString(workload, "")
	return name[strings.LastIndexByte(name, '.')+1:]
}

// isFunction reports whether a frame is the function of that bare name, or a closure in it.
func isFunction(frame, name string) bool {
	for from := 0; name != ""; {
		i := strings.Index(frame[from:], name)
		if i < 0 {
			break
		}
		before, after := frame[:from+i], frame[from+i+len(name):]
		starts := before == "" || strings.ContainsAny(before[len(before)-1:], ".: ")
		// Only a Go benchmark is followed by a dot: any other such name is that of a package or a class.
		ends := after == "" || strings.ContainsAny(after[:1], " (<[") || strings.HasPrefix(after, "::{") ||
			after[0] == '.' && strings.HasPrefix(name, "Benchmark")
		if starts && ends {
			return true
		}
		from += i + 1
	}
	return false
}

// inGroup reports whether a frame is of a Go package, or of its external tests.
func inGroup(frame, group string) bool {
	rest, ok := strings.CutPrefix(strings.ReplaceAll(frame, "%2e", "."), group)
	return ok && group != "" && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "_test."))
}

// owner returns what tells the frames of the subject's own function, and whether other
// workloads run in them too. Packages may have benchmarks of one name.
func (s Subject) owner(sets ...Set) (owns func(frame string) bool, shared bool) {
	name, byGroup := functionOf(s.Workload), false
	for _, p := range slices.Concat(sets...) {
		byGroup = byGroup || slices.ContainsFunc(p.names, func(frame string) bool { return isFunction(frame, name) && inGroup(frame, s.Group) })
	}
	users := 0
	for _, w := range s.Peers {
		if strings.Contains(w.Name, name) && functionOf(w.Name) == name && (!byGroup || w.Group == s.Group) {
			users++
		}
	}
	return func(frame string) bool { return isFunction(frame, name) && (!byGroup || inGroup(frame, s.Group)) }, users > 1
}

// ShortName leaves the path of a Go package out of a function's name.
func ShortName(name string) string {
	if end := strings.IndexAny(name+" ", " ([<"); strings.Contains(name[:end], ".") {
		return name[strings.LastIndexByte(name[:end], '/')+1:]
	}
	return name
}
