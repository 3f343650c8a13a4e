package ingest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// readFrom parses the part of v that is written under its present sidecars.
// Lines that were appended after those changed are a drop of their own.
func (in *Ingester) readFrom(v *Version, now time.Time) {
	if v.appended() || v.untouched() {
		v.offset, v.header = v.previous.Offset, v.previous.Header
	}
	in.parseVersion(v, now)
	if v.err != nil || !v.appended() || !v.parsed.Grows || !v.sidecarChanged() {
		return
	}
	in.readAppended(v, now)
	if located, ok := errors.AsType[*result.Error](v.err); ok && located.Line == 0 && !errors.Is(located, result.ErrIncomplete) {
		located.Err = fmt.Errorf("in what was appended since its %s changed: %w", labeling.SidecarName, located.Err)
	}
}

// readAppended parses what v has more than the version before, below the header that this ended with.
func (in *Ingester) readAppended(v *Version, now time.Time) {
	earlier := *v
	earlier.content = v.content[:v.previous.Size]
	in.parseLines(&earlier, now)
	v.offset = v.previous.Size
	if earlier.err != nil || isOnward(earlier.badLine) {
		v.parsed, v.err = nil, cmp.Or(earlier.err, earlier.badLine)
		return
	}
	v.header = earlier.parsed.Header
	in.parseVersion(v, now)
	// The lines may bring a header of their own. One that only has new measures may be a line of a log.
	if located := v.err; isOnward(located) {
		v.header = earlier.parsed.Preamble
		if in.parseVersion(v, now); v.err != nil || !shareMeasure(earlier.parsed, v.parsed) {
			v.parsed, v.err = nil, located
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
	data := v.content[v.offset:]
	if len(v.header) > 0 {
		data = slices.Concat(v.header, data)
	}
	v.files.data[v.input.Name] = data
	v.parsed, v.err = in.parse(v.input, v.files, v.continues, now)
	if v.err, v.badLine = v.renumber(v.err), nil; v.err == nil {
		v.badLine = v.renumber(v.parsed.badLine)
	}
}

// renumber gives a fault in a later stretch of v the line that it has in the file.
func (v *Version) renumber(err error) error {
	located, ok := errors.AsType[*result.Error](err)
	if !ok || v.offset == 0 || located.File != v.input.Name {
		return err
	}
	moved, above := *located, bytes.Count(v.header, []byte("\n"))
	if moved.Line > above {
		moved.Line += bytes.Count(v.content[:v.offset], []byte("\n")) - above
	} else {
		moved.Line, moved.Column = 0, 0
	}
	return &moved
}

// badLineRejection says what has been left out, and why.
func (v *Version) badLineRejection() string {
	if isOnward(v.badLine) {
		return v.badLine.Error() + " (only the lines above count)"
	}
	return v.badLine.Error() + " (its other lines count)"
}

func isOnward(err error) bool {
	located, ok := errors.AsType[*result.Error](err)
	return ok && located.Onward
}

func (in *Ingester) parseVersion(v *Version, now time.Time) {
	name, data := v.input.Name, v.content[v.offset:]
	in.parseLines(v, now)
	v.file.Sidecars = maps.Clone(v.files.stamps)
	delete(v.file.Sidecars, name)
	if v.err != nil {
		return
	}
	v.drop = ledger.Drop{
		Path: name, Format: v.parsed.Format, Content: ledger.NewContent(data), Sidecars: map[string]ledger.Content{},
		Given: v.input.Given, Shard: v.labels().Shard, Warnings: v.parsed.Warnings,
		Flaws: ledger.Flaws{CutShort: v.parsed.CutShort, Failed: v.parsed.Failed},
		Source: ledger.Source{
			Name: name, DropPath: v.input.DropPath, Archives: v.input.archives, Upload: v.upload, Header: v.header, BadLines: v.badLine != nil,
		},
	}
	if v.upload != "" {
		v.drop.Path = "upload:" + name
	}
	for _, sidecar := range v.parsed.Sidecars {
		v.drop.Sidecars[sidecar] = ledger.NewContent(v.files.data[sidecar])
	}
	v.drop.Identity, v.err = identity(v.drop.Content.Hash, v.parsed)
}

// identity is equal for drops with equal bytes and equal labels. The folder is
// no part of it, so that a copy is not counted again. Names and values are,
// since some harnesses keep them in sidecars; but as they were before any renaming.
func identity(content ledger.Hash, parsed *Parsed) (ledger.Hash, error) {
	text := bytes.NewBuffer(content[:])
	for n, run := range parsed.Runs {
		if err := json.NewEncoder(text).Encode(run.Labels); err != nil {
			return ledger.Hash{}, err
		}
		for i := range run.Samples {
			s := &run.Samples[i]
			text.Write(binary.LittleEndian.AppendUint64(text.AvailableBuffer(), math.Float64bits(s.Value)))
			key := cmp.Or(parsed.originalKeys[n][s.Key], s.Key)
			text.WriteString(key.Group)
			text.WriteString(key.Workload)
		}
	}
	return sha256.Sum256(text.Bytes()), nil
}
