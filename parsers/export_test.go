package parsers

import (
	"slices"
	"testing"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/source"
)

// CountReads counts each time that a format reads a file, until the test ends.
// The test must not be parallel.
func CountReads(t testing.TB) *int {
	reads, original := new(int), formats
	t.Cleanup(func() { formats = original })
	formats = slices.Clone(original)
	for i, f := range original {
		formats[i].Read = func(src *source.File, out *builder.File) error {
			*reads++
			return f.Read(src, out)
		}
	}
	return reads
}
