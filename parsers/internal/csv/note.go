package csv

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/table"
	"github.com/benchtail/benchtail/parsers/internal/text"
)

// trialNote matches a comment that numbers repetitions, which is not a run key.
var trialNote = regexp.MustCompile(`(?i)^run: +\d{1,3}$`)

// notes are the lines such as "# commit: abc" that label the rows below them. Above
// the header they need no "#"; among the rows, it tells them from log lines.
type notes struct {
	// recent holds the labels since the last row, and earlier those before it.
	earlier, recent label.Set

	// rest is the file below its first passed lines.
	rest   []byte
	passed int
}

func newNotes(content []byte, t *table.Table) *notes {
	n := &notes{rest: content}
	for _, line := range text.Lines(t.Preamble) {
		if key, value, ok := strings.Cut(trimNote(line), ": "); ok {
			n.earlier.Add(key, value)
		}
	}
	return n
}

func trimNote(line []byte) string { return strings.Trim(string(line), "#\",;\t ") }

// isNote reports whether a line that starts with this cell gives a label, whose value may hold a separator.
func isNote(first string) bool {
	key, _, ok := strings.Cut(trimNote([]byte(first)), ": ")
	return ok && label.IsKey(key)
}

// addComment reads the row's raw line, since a label's value may hold the separator.
func (n *notes) addComment(row table.Row, out *builder.File) {
	var line []byte
	for ; n.passed < row.Line; n.passed++ {
		line, n.rest, _ = bytes.Cut(n.rest, []byte("\n"))
	}
	note := trimNote(line)
	key, value, ok := strings.Cut(note+" ", ": ")
	with := n.recent
	if !ok || trialNote.MatchString(note) || !with.Add(key, value) {
		return
	}
	switch _, err := with.Labels(); {
	case err != nil:
		out.Warnf("left out a comment: %v", err)
	case value == "":
		out.Warnf("a comment gives no %s, so the rows below it keep that of the rows above", key)
	default:
		n.recent = with
	}
}

// current returns the labels of the next row.
func (n *notes) current() label.Set {
	n.earlier, n.recent = n.recent.Over(n.earlier), label.Set{}
	return n.earlier
}
