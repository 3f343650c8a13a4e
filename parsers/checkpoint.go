package parsers

import (
	"bytes"
	"errors"
	"io/fs"
	"math"
	"reflect"
	"slices"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/memory"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/result"
)

// A Checkpoint is a place in a growing file from which on it can be read alone: the
// start of its last commit. It can be stored as JSON.
//
// Lines that are appended may belong to a run above it. Its caller knows those runs,
// and must then read the whole file.
type Checkpoint struct {
	// Offset and Lines count the bytes and the lines above it. Header is read in their place.
	Offset int    `json:"offset"`
	Lines  int    `json:"lines"`
	Header []byte `json:"header,omitempty"`
	// The rest is what the lines above have shown.
	Format       string            `json:"format"`
	Inferred     string            `json:"inferred,omitempty"`
	Failed       bool              `json:"failed,omitempty"`
	Warnings     []builder.Warning `json:"warnings,omitempty"`
	MoreWarnings int               `json:"more_warnings,omitempty"`
}

var errReadsOtherwise = errors.New("the lines from the checkpoint on do not read as those above it")

// A window reads the end of a file.
type window struct {
	fsys    fs.FS
	name    string
	raw     []byte
	memory  *memory.Meter
	formats []source.Format
}

// read parses the lines from c on.
func (w window) read(c *Checkpoint) (*source.File, *result.File, *builder.File, error) {
	if c.Offset > len(w.raw) {
		return nil, nil, nil, errReadsOtherwise
	}
	w.memory.Take(len(w.raw) - c.Offset)
	src, err := source.New(w.fsys, w.name, slices.Concat(c.Header, w.raw[c.Offset:]), w.memory)
	if err != nil {
		return nil, nil, nil, err
	}
	out := builder.New()
	out.Warnings.Shift = c.Lines - bytes.Count(c.Header, []byte("\n"))
	file, err := parse(src, w.formats, c.Format, out)
	if err == nil && inferred(out) != c.Inferred {
		err = errReadsOtherwise
	}
	return src, file, out, err
}

func inferred(out *builder.File) string {
	if out.Inferred == nil {
		return ""
	}
	return out.Inferred()
}

func (w window) resume(from *Checkpoint) (Parsed, error) {
	src, file, out, err := w.read(from)
	if err != nil {
		return Parsed{}, err
	}
	all := builder.Warnings{More: from.MoreWarnings + out.Warnings.More, Shift: out.Warnings.Shift}
	for _, warning := range slices.Concat(from.Warnings, out.Warnings.First) {
		all.Add(warning)
	}
	out.Warnings, file.Warnings, file.Failed = all, all.Texts(), file.Failed || from.Failed
	if next, closed := w.checkpoint(src, file, out); next != nil {
		return Parsed{File: file, Checkpoint: next, Closed: closed}, nil
	}
	return Parsed{File: file, Checkpoint: from}, nil
}

// checkpoint returns the checkpoint of a file whose end, src, has been read, and how many
// runs lie above it. It takes no format's word for it: the lines below must give the same
// runs when they are read alone.
func (w window) checkpoint(src *source.File, file *result.File, out *builder.File) (*Checkpoint, int) {
	closed, lines := lastCommit(file.Runs, out.Spans)
	if !file.Grows || file.Unterminated || closed == 0 {
		return nil, 0
	}
	c := &Checkpoint{Offset: len(w.raw), Lines: lines + out.Warnings.Shift, Format: file.Format, Inferred: inferred(out), Failed: file.Failed}
	for range bytes.Count(src.Text, []byte("\n")) - lines + 1 {
		c.Offset = max(bytes.LastIndexByte(w.raw[:c.Offset], '\n'), 0)
	}
	if c.Offset++; text.IsUTF16(w.raw) {
		c.Offset += c.Offset % 2
	}
	// A second reading of much of the file would save little, and might not fit.
	if below := len(w.raw) - c.Offset; below > 8<<20 && below > len(w.raw)/10 {
		return nil, 0
	}
	held := w.memory.Held()
	for _, c.Header = range [][]byte{file.Header, file.Preamble} {
		_, alone, aloneOut, err := w.read(c)
		w.memory.Take(held - w.memory.Held())
		if err != nil || !reflect.DeepEqual(alone.Runs, file.Runs[closed:]) || alone.CutShort != file.CutShort {
			continue
		}
		// Leave out the warnings that the next reading gives again, if they still hold then.
		c.Warnings = slices.DeleteFunc(slices.Clone(out.Warnings.First), func(warning builder.Warning) bool {
			return slices.Contains(aloneOut.Warnings.First, warning)
		})
		again := len(aloneOut.Warnings.First) + aloneOut.Warnings.More - (len(out.Warnings.First) - len(c.Warnings))
		c.MoreWarnings = max(out.Warnings.More-again, 0)
		return c, closed
	}
	return nil, 0
}

// lastCommit returns how many runs, and lines, lie wholly above the runs of the last commit.
// Those stay open, since a script may write to several of them in turn.
func lastCommit(runs []result.Run, spans []builder.Span) (closed, lines int) {
	above := make([]int, len(runs)+1)
	for i, span := range spans {
		above[i+1] = max(above[i], span.Last)
	}
	below := math.MaxInt
	for i := len(runs) - 1; i > 0; i-- {
		below = min(below, spans[i].First)
		if above[i] < below && (runs[i].Commit == "" || runs[i].Commit != runs[i-1].Commit) {
			return i, above[i]
		}
	}
	return 0, 0
}
