// Package selector picks tracks and runs by their labels.
//
// The rules of the configuration, the sides of a comparison, retractions and
// PromQL each have a syntax of their own. All become a [Selector], so a label
// means the same in each.
package selector

import (
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// A Matcher tests the value of a label, as Prometheus's matchers do.
type Matcher interface{ Matches(value string) bool }

// A Term is a condition on one label.
type Term struct {
	Label string
	Matcher
}

// A Selector picks what meets all its terms. A term does not apply to something
// that cannot have its label, as a run cannot have a workload.
type Selector []Term

// Equal returns the selector of what has the given values, by the labels' names.
func Equal(labels map[string]string) (s Selector) {
	for name, value := range labels {
		s = append(s, Term{name, OneOf{value}})
	}
	return s
}

// Track reports whether s picks a track.
func (s Selector) Track(t *result.Track) bool {
	for _, term := range s {
		if value, ok := TrackLabel(t, term.Label); ok && !term.Matches(value) {
			return false
		}
	}
	return true
}

// Run reports whether s picks a run with the given labels.
func (s Selector) Run(l *result.Labels) bool {
	for _, term := range s {
		if value, ok := runLabel(l, term.Label); ok && !term.Matches(value) {
			return false
		}
	}
	return true
}

// TrackLabel returns the value of a label, and whether a track can have that label.
func TrackLabel(t *result.Track, name string) (string, bool) {
	switch name {
	case series.Suite:
		return t.Suite, true
	case series.Group:
		return t.Group, true
	case series.Workload:
		return t.Workload, true
	case series.Phase:
		return t.Phase, true
	case series.ParentPhase:
		return t.ParentPhase, true
	case series.Measure:
		return t.Measure, true
	case series.Toolchain:
		return t.Toolchain, true
	case series.Machine:
		return t.Machine, true
	case series.Branch:
		return t.Branch, true
	}
	return "", false
}

func runLabel(l *result.Labels, name string) (string, bool) {
	switch name {
	case series.Suite:
		return l.Suite, true
	case series.Branch:
		return l.Branch, true
	case series.Commit:
		return l.Commit, true
	case series.Tag:
		return l.Tag, true
	case series.Toolchain:
		return l.Toolchain, true
	case series.Machine:
		return l.Machine, true
	}
	return "", false
}

// OneOf matches any of its values. With none, it matches everything.
type OneOf []string

// Matches implements [Matcher].
func (o OneOf) Matches(value string) bool { return len(o) == 0 || slices.Contains(o, value) }

// ShortestCommit is the fewest digits that name a commit, so that a typing error names none.
const ShortestCommit = 4

var hexDigits = regexp.MustCompile(`^[[:xdigit:]]+$`)

// A Commit matches a commit as a person types it. Only a hash may be cut short:
// r1234 is not r12345, nor v1.2 v1.20.
type Commit string

// Matches implements [Matcher].
func (c Commit) Matches(commit string) bool {
	if commit == string(c) {
		return commit != ""
	}
	commit, typed := strings.ToLower(commit), strings.ToLower(string(c))
	return min(len(commit), len(typed)) >= ShortestCommit && (strings.HasPrefix(commit, typed) || strings.HasPrefix(typed, commit)) &&
		hexDigits.MatchString(commit) && hexDigits.MatchString(typed)
}

// IsRange reports whether text, as in BASE..COMMIT or with three dots, names the range between two commits.
func IsRange(text, base, commit string) bool {
	from, to, found := strings.Cut(text, "..")
	return found && Commit(from).Matches(base) && Commit(strings.TrimPrefix(to, ".")).Matches(commit)
}
