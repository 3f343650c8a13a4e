// Package gab reads the files of github-action-benchmark: the JSON that custom
// benchmarks hand to it, and the history that it keeps in data.js.
//
// A row that cannot be read is only a warning, and a new entry in the history never
// changes the results of older ones.
package gab

import (
	"bytes"
	"regexp"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/result"
)

// Format is the custom JSON, and the history as a script or as plain JSON.
var Format = source.Format{Name: "gab", Match: match, Companion: isPage, Read: read}

const variable = "window.BENCHMARK_DATA"

var assignment = regexp.MustCompile(`(?m)^[ \t]*` + regexp.QuoteMeta(variable) + `\s*=`)

func match(src *source.File) source.Match {
	switch {
	case scriptStart(src.Head()) > 0 || isHistory(src.JSON()) || src.JSON().Any(isCustom):
		return source.Yes
	case bytes.HasPrefix([]byte(variable+" "), src.Text):
		return source.SoFar
	default:
		return source.No
	}
}

func isCustom(doc *jsondoc.Document) bool  { return doc.IsArrayOf("name", "unit", "value") }
func isHistory(doc *jsondoc.Document) bool { return doc.IsObject("lastUpdate", "entries") }

// isPage reports whether src is the index.html that draws the history.
func isPage(src *source.File) bool {
	return bytes.Contains(src.Text, []byte(variable)) && bytes.Contains(src.Text, []byte("<script"))
}

// scriptStart returns where the JSON of a data.js starts, or 0.
func scriptStart(head []byte) int {
	if !bytes.Contains(head, []byte(variable)) {
		return 0
	}
	if at := assignment.FindIndex(head); at != nil {
		return at[1]
	}
	return 0
}

func read(src *source.File, out *builder.File) error {
	if start := scriptStart(src.Head()); start > 0 {
		// Replacing the assignment with spaces keeps the positions in errors right.
		text := bytes.Clone(src.Text)
		for i, c := range text[:start] {
			if c != '\n' {
				text[i] = ' '
			}
		}
		doc := jsondoc.FindWithin(text, out.Memory)
		if doc == nil {
			return result.ErrIncomplete
		}
		return readHistory(doc, out)
	}
	if isHistory(src.JSON()) {
		return readHistory(src.JSON(), out)
	}
	measures := newMeasures(out)
	return src.JSON().Each(isCustom, func(doc *jsondoc.Document) error {
		var e entry
		if err := doc.Decode(&e.Rows); err != nil {
			return err
		}
		e.addTo(out.Run(result.Labels{}), measures, out)
		return nil
	})
}
