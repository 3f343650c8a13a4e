package csv

import (
	"bytes"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/table"
	"github.com/benchtail/benchtail/parsers/internal/text"
)

// notes are the lines such as "# commit: abc" that label the rows below them.
// Above the header they need no "#"; among rows, that tells them from a log.
type notes struct {
	labels label.Set
	// latest has the last note of each key among the rows.
	latest []note

	content []byte
	lines   [][]byte // of content, once a comment has needed them
}

type note struct{ key, value string }

func newNotes(content []byte, t *table.Table) *notes {
	n := &notes{content: content}
	for _, line := range text.Lines(t.Preamble) {
		n.add(line)
	}
	return n
}

// add reports whether a line gives a label.
func (n *notes) add(line []byte) (note, bool) {
	key, value, ok := strings.Cut(strings.Trim(string(line), "#\",;\t "), ": ")
	return note{key, value}, ok && n.labels.Add(key, value)
}

// addComment reads the row's line as it stands, since a value may hold the separator.
func (n *notes) addComment(row table.Row) {
	if n.lines == nil {
		n.lines = bytes.Split(n.content, []byte("\n"))
	}
	if added, ok := n.add(n.lines[row.Line-1]); ok {
		n.latest = append(slices.DeleteFunc(n.latest, func(old note) bool { return old.key == added.key }), added)
	}
}

// appendTo adds the notes that still hold for a further row to the top of a table.
func (n *notes) appendTo(top []byte) []byte {
	for _, latest := range n.latest {
		top = append(top, "# "+latest.key+": "+latest.value+"\n"...)
	}
	return top
}
