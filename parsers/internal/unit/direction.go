package unit

import (
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/result"
)

// ApplyDirection applies what a row says is better to the units of its figures, and
// reports whether that is lower, higher or neither. Beside a time and a score it is
// meant for the score, so it passes over figures that have a direction if another has none.
func ApplyDirection[F any](better string, values []F, unitOf func(*F) *Unit) bool {
	direction := result.Direction(strings.ToLower(better))
	if direction == "neither" {
		direction = result.UnknownDirection
	} else if direction != result.Lower && direction != result.Higher {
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
