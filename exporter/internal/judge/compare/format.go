package compare

import (
	"fmt"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/parsers/result"
)

// Name returns the subject's name, without its measure.
func (s Subject) Name() string {
	name := display.Track(result.Track{Key: result.Key{Group: s.Group, Workload: s.Workload, Phase: s.Phase, Measure: result.Time}})
	if where := nonEmpty(s.Suite, s.Toolchain, s.Machine); len(where) > 0 {
		name += " (" + list(where) + ")"
	}
	return name
}

// Change returns the delta as a signed percentage, or "" if there is none.
func (r Row) Change() string {
	if r.Delta == nil {
		return ""
	}
	return display.Fine.Percent(*r.Delta)
}

// AdjustedChange is like [Row.Change], for the adjusted delta.
func (r Row) AdjustedChange() string { return Row{Delta: r.AdjustedDelta}.Change() }

// Outcome returns the verdict, and says if it was accepted.
func (r Row) Outcome() string {
	if r.Accepted {
		return string(r.Verdict) + ", accepted"
	}
	return string(r.Verdict)
}

// Change returns the delta as a signed percentage.
func (g Geomean) Change() string { return display.Fine.Percent(g.Delta) }

// String lists the counts that are not 0. It also says "0 slower" if any row was judged.
func (c Counts) String() string {
	var parts []string
	for _, v := range verdicts {
		switch n := *c.of(v); {
		case n > 0 && v == Unjudged:
			parts = append(parts, fmt.Sprint(n, " that cannot be judged"))
		case n > 0 || v == Slower && c.judged() > 0:
			parts = append(parts, fmt.Sprint(n, " ", v))
		}
	}
	if len(parts) == 0 {
		return "no results"
	}
	return strings.Join(parts, ", ")
}

// Description lists the commits and runs behind the side's name, or is "" if they
// are not known.
func (s Source) Description() string {
	var commits []string
	for _, commit := range s.Commits {
		commits = append(commits, display.Commit(commit))
	}
	text := strings.Join(nonEmpty(listOrCount("commit", commits), listOrCount("run", s.RunIDs)), ", ")
	return strings.Join(nonEmpty(text, s.Note), ": ")
}

func listOrCount(noun string, names []string) string {
	const maxListed = 4
	switch {
	case len(names) == 0:
		return ""
	case len(names) == 1:
		return noun + " " + names[0]
	case len(names) > maxListed:
		return display.Count(len(names), noun)
	}
	return noun + "s " + strings.Join(names, " ")
}

func nonEmpty(texts ...string) (kept []string) {
	for _, text := range texts {
		if text != "" {
			kept = append(kept, text)
		}
	}
	return kept
}
