package tally

import (
	"strings"
	"unicode"
)

// clean makes a name fit to be a label value. Grafana cannot put both double
// quotes and backticks into a query.
func clean(name string) string {
	for i := range len(name) {
		if c := name[i]; c < ' ' || c > '~' || c == '"' || c == '`' {
			return strings.Map(cleanRune, name) // Map replaces invalid UTF-8.
		}
	}
	return name
}

func cleanRune(r rune) rune {
	switch {
	case r == '"' || r == '`':
		return '\''
	case unicode.IsControl(r):
		return ' '
	default:
		return r
	}
}

// collide refuses two names that only cleaning made equal: pooling them would
// mix two benchmarks.
func (f *File) collide(a, b string) {
	f.failf("%q and %q would both be labelled %q: rename one", a, b, clean(a))
}
