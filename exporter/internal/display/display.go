// Package display formats values and names for people. Tables, pages and alerts
// all use it, so that they show the same value in the same way.
package display

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/benchtail/benchtail/parsers/result"
)

// Time returns t to the second, in UTC.
func Time(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// Commit shortens a full hash.
func Commit(commit string) string {
	if len(commit) >= 40 {
		return fmt.Sprintf("%.9s", commit)
	}
	return commit
}

// Count returns n with a noun, as in "1 run" or "2 runs".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Track names a track within its suite. It leaves out the phase "total" and the
// measure "time".
func Track(t result.Track) string {
	name := strings.TrimSpace(t.Group + " " + t.Workload)
	if t.Phase != result.TotalPhase {
		name += " " + t.Phase
	}
	if t.Measure != result.Time {
		name += " " + t.Measure
	}
	return name
}

// Printable replaces control characters with spaces, so that text from a file or a
// server cannot send commands to a terminal or break a line.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, s)
}

// Some joins the first n names, and counts the rest.
func Some(names []string, n int) string {
	if len(names) > n {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:n], ", "), len(names)-n)
	}
	return strings.Join(names, ", ")
}

// Decision puts a decision into words, as in: dismissed by NAME at TIME: "NOTE".
func Decision(state, by, note string, at time.Time) string {
	if state == "open" {
		state = "reopened"
	}
	if by != "" {
		state += " by " + by
	}
	if state += " at " + Time(at); note != "" {
		state += fmt.Sprintf(": %q", note)
	}
	return state
}

// DetailChange words the change of a run's detail, whose value is empty where a run lacks it.
func DetailChange(key, before, after string) string {
	return fmt.Sprintf("%s changed from %s to %s", key, cmp.Or(before, "none"), cmp.Or(after, "none"))
}
