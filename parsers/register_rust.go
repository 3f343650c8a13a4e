package parsers

import (
	"slices"

	"github.com/benchtail/benchtail/parsers/internal/cargo"
	"github.com/benchtail/benchtail/parsers/internal/codspeed"
	"github.com/benchtail/benchtail/parsers/internal/criterion"
)

func init() {
	// The logs of cargo must be asked for before any fallback that is less distinctive.
	formats = slices.Insert(formats, 0, codspeed.Format, cargo.Libtest, cargo.Criterion, criterion.Format, cargo.Divan)
}
