package unit

import (
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/result"
)

// ApplyDirection sets the direction of a row's values, and reports whether better is
// lower, higher or neither. If some values have no direction, it sets only those:
// beside a time and a score, better is meant for the score.
func ApplyDirection[F any](better string, values []F, unitOf func(*F) *Unit) bool {
	direction := result.Direction(strings.ToLower(better))
	if direction != result.Lower && direction != result.Higher && direction != result.Neither {
		return false
	}
	all := !slices.ContainsFunc(values, func(f F) bool { return unitOf(&f).Better == result.UnknownDirection })
	for i := range values {
		if u := unitOf(&values[i]); all || u.Better == result.UnknownDirection {
			u.Better = direction
		}
	}
	return true
}
