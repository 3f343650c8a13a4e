package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

// A segment is the part of a file that was written under one set of sidecars,
// parsed. It is the whole file, unless lines were appended after a sidecar
// changed: those have other labels, and so make a drop of their own.
type segment struct {
	offset int    // where it starts in the file
	header []byte // what is parsed in place of the bytes before, such as a table's headings
	parsed *Parsed
	err    error // why parsed is nil
	// from is set if parsed has only the runs from that checkpoint on.
	from *checkpoint
}

// chooseSegment parses the last segment of v.
func (v *Version) chooseSegment(now time.Time) segment {
	if !v.appended() && !v.untouched() {
		return v.parseSegment(0, len(v.content), nil, now)
	}
	if s, ok := v.resume(now); ok {
		return s
	}
	s := v.parseSegment(v.previous.Offset, len(v.content), v.previous.Header, now)
	if s.err != nil || !v.appended() || !s.parsed.Grows || !v.sidecarChanged(s.parsed) {
		return s
	}
	s = v.startSegment(now)
	if located, ok := errors.AsType[*result.Error](s.err); ok && located.Line == 0 && !errors.Is(located, result.ErrIncomplete) {
		located.Err = fmt.Errorf("in what was appended since its %s changed: %w", labeling.SidecarName, located.Err)
	}
	return s
}

// startSegment parses the appended lines alone, below the header of the lines above.
func (v *Version) startSegment(now time.Time) segment {
	above := v.parseSegment(v.previous.Offset, v.previous.Size, v.previous.Header, now)
	if above.err != nil {
		return above
	} else if isOnward(above.parsed.badLine) {
		return segment{err: above.parsed.badLine}
	}
	s := v.parseSegment(v.previous.Size, len(v.content), above.parsed.Header, now)
	if isOnward(s.err) {
		// The lines may bring their own header. One with only new measures may be a log line.
		own := v.parseSegment(v.previous.Size, len(v.content), above.parsed.Preamble, now)
		if own.err == nil && shareMeasure(above.parsed, own.parsed) {
			return own
		}
	}
	return s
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

func isOnward(err error) bool {
	located, ok := errors.AsType[*result.Error](err)
	return ok && located.Onward
}

// parseSegment parses v.content[offset:end] below header. If the file has been
// accepted before, bad lines are left out, since no later append could repair them.
func (v *Version) parseSegment(offset, end int, header []byte, now time.Time) segment {
	// renumber gives an error the line that it has in the whole file.
	renumber := func(err error) error {
		located, ok := errors.AsType[*result.Error](err)
		if !ok || offset == 0 || located.File != v.input.Name {
			return err
		}
		moved, headerLines := *located, bytes.Count(header, []byte("\n"))
		if moved.Line > headerLines {
			moved.Line += bytes.Count(v.content[:offset], []byte("\n")) - headerLines
		} else {
			moved.Line, moved.Column = 0, 0
		}
		return &moved
	}
	parsed, err := v.parseBytes(offset, end, header, parsers.Options{Lenient: v.continues}, now)
	if err == nil {
		parsed.badLine = renumber(parsed.badLine)
	}
	return segment{offset: offset, header: header, parsed: parsed, err: renumber(err)}
}

func (v *Version) parseBytes(offset, end int, header []byte, o parsers.Options, now time.Time) (*Parsed, error) {
	if v.files.data[v.input.Name] = v.content[offset:end]; len(header) > 0 {
		// The copy stays counted until the next one replaces it.
		if err := v.files.meter.reserveBytes(end - offset - v.copied); err != nil {
			return nil, inFile(v.input.Name, err)
		}
		v.files.data[v.input.Name], v.copied = slices.Concat(header, v.content[offset:end]), end-offset
	}
	o.Checkpoints = v.upload == ""
	return v.reader.parse(v.input, v.files, o, now)
}

// setSegment makes the drop that s would be stored as. That compresses it, which
// is slow, so it is done here and not in the transaction.
func (v *Version) setSegment(s segment) {
	name := v.input.Name
	v.segment, v.file.Sidecars = s, maps.Clone(v.files.stamps)
	if delete(v.file.Sidecars, name); s.err != nil {
		return
	}
	stored := 0
	if s.from != nil {
		stored = v.previous.Size - s.offset
	}
	content, err := ledger.Compress(v.content[s.offset:], stored, v.files.meter.reserve)
	if err != nil {
		v.parsed, v.err = nil, inFile(name, err)
		return
	}
	v.drop = ledger.Drop{
		Path: name, Format: s.parsed.Format, Content: content, Sidecars: map[string]ledger.Content{},
		Given: v.input.Given, Shard: v.labels().Shard, Warnings: s.parsed.Warnings,
		Problems: ledger.Problems{CutShort: s.parsed.CutShort, Failed: s.parsed.Failed},
		Source: ledger.Source{
			Name: name, DropPath: v.input.DropPath, Archives: v.input.archives, Upload: v.upload, Header: s.header, BadLines: s.parsed.badLine != nil,
		},
	}
	if v.upload != "" {
		v.drop.Path = uploadPrefix + name
	}
	for _, sidecar := range s.parsed.Sidecars {
		v.drop.Sidecars[sidecar] = ledger.NewContent(v.files.data[sidecar])
	}
	v.err = v.identify()
}

// labels returns the labels of the first run.
func (v *Version) labels() result.Labels {
	if v.from != nil {
		return v.from.First
	}
	if len(v.parsed.Runs) == 0 {
		return result.Labels{}
	}
	return v.parsed.Runs[0].Labels
}

// Incomplete reports whether the file ends before its content does.
func (v *Version) Incomplete() bool {
	if v.parsed == nil {
		return errors.Is(v.err, result.ErrIncomplete)
	}
	// A file that is seen to grow will have its last line finished.
	grown := v.appended() && v.previous.Stamp.Modified != v.file.Stamp.Modified
	return v.parsed.CutShort && !v.parsed.Grows || v.parsed.Unterminated && grown
}

// Unterminated reports whether the file's last line may be unfinished.
func (v *Version) Unterminated() bool { return v.parsed != nil && v.parsed.Unterminated }

// CompleteLines cuts an unterminated version back to its last line break, and
// reports whether it then has something new to commit.
func (in *Ingester) CompleteLines(v *Version, now time.Time) bool {
	end := bytes.LastIndexByte(v.content, '\n') + 1
	if !v.Unterminated() || !v.parsed.Grows || !utf8.Valid(v.content[:end]) || end <= v.offset || v.continues && end <= v.previous.Size {
		return false
	}
	// With the shorter size in its stamp, the file will be read again for its last line.
	v.content, v.file.Stamp.Size, v.trimmed = v.content[:end], int64(end), true
	s, ok := v.resume(now)
	if !ok || v.from == nil {
		s = v.parseSegment(v.offset, end, v.header, now)
	}
	v.setSegment(s)
	return v.err == nil
}
