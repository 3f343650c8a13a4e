package builder

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/result"
)

var startsWithParameter = regexp.MustCompile(`^/\w+=`)

// isUnnamed reports whether a workload has no name before its parameters.
func isUnnamed(name string) bool {
	return name == "" || name[0] == '/' && startsWithParameter.MatchString(name)
}

// clean makes a name safe to use as a label value. It replaces double quotes and
// backticks, since Grafana cannot put both into a query.
func clean(name string) string {
	for i := range len(name) {
		if c := name[i]; c < ' ' || c > '~' || c == '"' || c == '`' {
			// Colour codes that were escaped in JSON survive text.Decode. Map also
			// replaces invalid UTF-8.
			name = strings.Map(cleanRune, text.EscapeSequence.ReplaceAllString(name, ""))
			break
		}
	}
	return strings.TrimSpace(name)
}

func cleanRune(r rune) rune {
	switch {
	case r == '"' || r == '`':
		return '\''
	case unicode.IsControl(r) || unicode.IsSpace(r):
		return ' '
	default:
		return r
	}
}

// cleanLabels cleans the labels that harnesses put together from free text.
func cleanLabels(l result.Labels) result.Labels {
	for _, v := range []*string{&l.Toolchain, &l.Machine} {
		*v = strings.Join(strings.Fields(clean(*v)), " ")
	}
	return l
}

// failCollision reports two names that only cleaning made equal, since pooling them
// would mix two benchmarks.
func (f *File) failCollision(a, b string) {
	f.failf("%q and %q would both be labelled %q: rename one", a, b, clean(a))
}
