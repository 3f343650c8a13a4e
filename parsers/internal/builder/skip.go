package builder

import (
	"errors"
	"slices"

	"github.com/benchtail/benchtail/parsers/result"
)

// EndLine ends a line of a format that grows by lines. It takes the error from
// reading that line, or nil, and returns an error if reading must stop.
//
// Where [File.MaySkip] allows it, a bad line does not stop the reading. EndLine
// records its error in [File.Skipped] and undoes what the line has declared, so
// that it cannot make a later, good line look bad.
func (f *File) EndLine(err error) error {
	undo := f.undo
	f.undo = f.undo[:0]
	if f.MaySkip == nil || err == nil && f.err == nil {
		return err
	}
	bad, _ := errors.AsType[*result.Error](f.Locate(err))
	if !f.IsSkipped(bad.Line) {
		if !f.MaySkip(bad) {
			return bad
		}
		f.Skipped = append(f.Skipped, bad)
	}
	f.err = nil
	for _, step := range slices.Backward(undo) {
		step()
	}
	return nil
}

// IsSkipped reports whether a line is bad, or lies below an onward error.
func (f *File) IsSkipped(line int) bool {
	return slices.ContainsFunc(f.Skipped, func(e *result.Error) bool { return line == e.Line || e.Onward && line > e.Line })
}

// OnSkip has undo called if the line being read is skipped. Hot paths check
// MaySkip first, to spare the allocation of the function.
func (f *File) OnSkip(undo func()) {
	if f.MaySkip != nil {
		f.undo = append(f.undo, undo)
	}
}
