package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/benchtail/benchtail/exporter/internal/labeling"
	"github.com/benchtail/benchtail/parsers/result"
)

// readFrom parses the part of v that is written under its present sidecars.
// Lines that were appended after those changed are a drop of their own.
func (in *Ingester) readFrom(v *Version, now time.Time) {
	v.offset = 0
	if v.appended() || v.untouched() {
		v.offset = v.before.Offset
	}
	in.parseVersion(v, now)
	if v.err != nil || !v.appended() || !v.parsed.Grows || !v.contradicts(false) {
		return
	}
	v.offset = v.before.Size
	if in.parseVersion(v, now); v.err != nil && !errors.Is(v.err, result.ErrIncomplete) {
		v.err = &result.Error{File: v.input.Name, Err: fmt.Errorf(
			"what was appended since its %s changed cannot be read alone: %w", labeling.SidecarName, v.err)}
	}
}

// mostBadLines is how many lines of a growing file may be left out.
const mostBadLines = 20

// parseLines parses v from its offset. Where a file has been read before and has
// grown, a bad line is left out, since no later append could mend it.
func (in *Ingester) parseLines(v *Version, now time.Time) {
	parse := func(data []byte) {
		v.files.data[v.input.Name] = data
		v.parsed, v.err = in.parse(v.input, v.files, now)
	}
	data := v.whole
	if v.offset > 0 {
		// A first line with no result is a header, which later lines still need.
		header, _, _ := bytes.Cut(v.whole, []byte("\n"))
		data = v.whole[v.offset:]
		if parse(v.header()); v.err != nil && utf8.Valid(header) {
			data = slices.Concat(header, []byte("\n"), data)
		}
	}
	parse(data)

	first, lines := v.err, [][]byte(nil)
	v.badLine = nil
	for range mostBadLines {
		fault, ok := errors.AsType[*result.Error](v.err)
		if !ok || !v.continues || fault.File != v.input.Name || fault.Line == 0 || errors.Is(fault, result.ErrIncomplete) {
			break
		}
		if lines == nil {
			lines = bytes.Split(data, []byte("\n"))
		}
		if fault.Line >= len(lines) {
			break
		}
		lines[fault.Line-1] = nil
		if parse(bytes.Join(lines, []byte("\n"))); v.err == nil && v.parsed.Grows {
			v.badLine = first
			return
		}
	}
	if first != nil {
		v.parsed, v.err = nil, first
	}
}

// header returns as much of the first line as lies before v's drop.
func (v *Version) header() []byte {
	if end := bytes.IndexByte(v.whole[:v.offset], '\n'); end >= 0 {
		return v.whole[:end+1]
	}
	return v.whole[:v.offset]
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
