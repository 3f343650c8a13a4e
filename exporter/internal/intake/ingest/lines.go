package ingest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/parsers/result"
)

// readFrom parses the part of v that is written under its present sidecars.
// Lines that were appended after those changed are a drop of their own.
func (in *Ingester) readFrom(v *Version, now time.Time) {
	if v.appended() || v.untouched() {
		v.offset, v.header = v.before.Offset, v.before.Header
	}
	in.parseVersion(v, now)
	if v.err != nil || !v.appended() || !v.parsed.Grows || !v.contradicts(false) {
		return
	}
	in.readAppended(v, now)
	if fault, ok := errors.AsType[*result.Error](v.err); ok && fault.Line == 0 && !errors.Is(fault, result.ErrIncomplete) {
		fault.Err = fmt.Errorf("in what was appended since its %s changed: %w", labeling.SidecarName, fault.Err)
	}
}

// readAppended parses what v has more than the version before, below the header that this ended with.
func (in *Ingester) readAppended(v *Version, now time.Time) {
	earlier := *v
	earlier.whole = v.whole[:v.before.Size]
	in.parseLines(&earlier, now)
	v.offset = v.before.Size
	if earlier.err != nil || isOnward(earlier.badLine) {
		v.parsed, v.err = nil, cmp.Or(earlier.err, earlier.badLine)
		return
	}
	v.header = earlier.parsed.Header
	in.parseVersion(v, now)
	// The lines may bring a header of their own. One that only has new measures may be a line of a log.
	if fault := v.err; isOnward(fault) {
		v.header = earlier.parsed.Preamble
		if in.parseVersion(v, now); v.err != nil || !shareMeasure(earlier.parsed, v.parsed) {
			v.parsed, v.err = nil, fault
		}
	}
}

func shareMeasure(a, b *Parsed) bool {
	measures := map[string]bool{}
	for _, run := range a.Runs {
		for _, s := range run.Samples {
			measures[s.Measure] = true
		}
	}
	return slices.ContainsFunc(b.Runs, func(run result.Run) bool {
		return slices.ContainsFunc(run.Samples, func(s result.Sample) bool { return measures[s.Measure] })
	})
}

// parseLines parses v from its offset. Where a file has been read before and has
// grown, a bad line is left out, since no later append could mend it.
func (in *Ingester) parseLines(v *Version, now time.Time) {
	data := v.whole[v.offset:]
	if len(v.header) > 0 {
		data = slices.Concat(v.header, data)
	}
	v.files.data[v.input.Name] = data
	v.parsed, v.err = in.parse(v.input, v.files, v.continues, now)
	if v.err, v.badLine = v.placed(v.err), nil; v.err == nil {
		v.badLine = v.placed(v.parsed.badLine)
	}
}

// badLineRejection says what has been left out, and why.
func (v *Version) badLineRejection() string {
	if isOnward(v.badLine) {
		return v.badLine.Error() + " (only the lines above count)"
	}
	return v.badLine.Error() + " (its other lines count)"
}

func isOnward(err error) bool {
	fault, ok := errors.AsType[*result.Error](err)
	return ok && fault.Onward
}

// placed gives a fault in a later stretch of v the line that it has in the file.
func (v *Version) placed(err error) error {
	fault, ok := errors.AsType[*result.Error](err)
	if !ok || v.offset == 0 || fault.File != v.input.Name {
		return err
	}
	moved, above := *fault, bytes.Count(v.header, []byte("\n"))
	if moved.Line > above {
		moved.Line += bytes.Count(v.whole[:v.offset], []byte("\n")) - above
	} else {
		moved.Line, moved.Column = 0, 0
	}
	return &moved
}

// Incomplete reports whether the file ends before its content does.
func (v *Version) Incomplete() bool {
	if v.parsed == nil {
		return errors.Is(v.err, result.ErrIncomplete)
	}
	// A file that is seen to grow will have its last line finished.
	grown := v.appended() && v.before.Stamp.Modified != v.file.Stamp.Modified
	return v.parsed.CutShort && !v.parsed.Grows || v.parsed.Unterminated && grown
}

// Unterminated reports whether the file's last line may be unfinished.
func (v *Version) Unterminated() bool { return v.parsed != nil && v.parsed.Unterminated }

// CompleteLines cuts an unterminated version back to its last line break, and
// reports whether it then has something new to commit.
func (in *Ingester) CompleteLines(v *Version, now time.Time) bool {
	end := bytes.LastIndexByte(v.whole, '\n') + 1
	if !v.Unterminated() || !v.parsed.Grows || !utf8.Valid(v.whole[:end]) || end <= v.offset || v.continues && end <= v.before.Size {
		return false
	}
	// The stamp is not yet that of a file that has been read whole.
	v.whole, v.file.Stamp.Size, v.cutBack = v.whole[:end], int64(end), true
	in.parseVersion(v, now)
	return v.err == nil
}
