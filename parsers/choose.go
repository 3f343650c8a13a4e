package parsers

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/result"
)

// choose returns the named format, or else the first that matches src.
func choose(src *source.File, formats []source.Format, name string) (source.Format, error) {
	candidates := formats
	if name != "" {
		candidates = slices.DeleteFunc(slices.Clone(formats), func(f source.Format) bool { return f.Name != name })
		if len(candidates) == 0 {
			return source.Format{}, unknownFormat(formats, fmt.Sprintf(" %q", name))
		}
	}
	if src.Empty() {
		return source.Format{}, cmp.Or(companion(src, candidates), fmt.Errorf("%w: it is empty", result.ErrIncomplete))
	}

	best := source.No
	matches := func(f source.Format) bool {
		best = max(best, f.Match(src))
		return best == source.Yes
	}
	for _, f := range candidates {
		if !f.Fallback && matches(f) {
			return f, nil
		}
	}
	if err := companion(src, candidates); err != nil {
		return source.Format{}, err
	}
	for _, f := range candidates {
		if f.Fallback && matches(f) {
			return f, nil
		}
	}
	if name != "" {
		return candidates[0], nil
	}
	return source.Format{}, whyNoMatch(src, formats, best)
}

func companion(src *source.File, candidates []source.Format) error {
	for _, f := range candidates {
		if f.Companion != nil && f.Companion(src) {
			return fmt.Errorf("%w (%s)", ErrCompanion, f.Name)
		}
	}
	return nil
}

// whyNoMatch returns the most helpful error for a file that no format matches.
func whyNoMatch(src *source.File, formats []source.Format, best source.Match) error {
	if bytes.IndexByte(src.Text, 0) >= 0 {
		return unknownFormat(formats, ": the file is binary, or UTF-16 without a byte order mark")
	}
	for doc := range src.JSON().All() {
		if err := doc.Check(); errors.Is(err, result.ErrIncomplete) {
			return err
		} else if err != nil {
			located := source.InFile(src.Name, err)
			located.Err = unknownFormat(formats, ": "+located.Err.Error())
			return located
		}
	}
	if best == source.SoFar {
		return source.NoResults(src)
	}
	return unknownFormat(formats, "")
}
