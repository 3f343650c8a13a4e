package builder

import (
	"fmt"
	"strings"
)

// maxWarnings keeps a file with a problem in every row from flooding the log.
const maxWarnings = 50

// A Warning is about a line or, if that is 0, about the file.
type Warning struct {
	Line int    `json:"line,omitempty"`
	Text string `json:"text"`
}

// Warnings are those of a file.
type Warnings struct {
	First []Warning
	// More counts those that First has no room for.
	More int
	// Shift is added to line numbers, if only the end of a file is read.
	Shift int

	given map[string]bool
}

// Add adds a warning, unless it has been given before, and reports whether it was new.
func (w *Warnings) Add(warning Warning) bool {
	if w.given[warning.Text] {
		return false
	}
	if w.given == nil {
		w.given = map[string]bool{}
	}
	if w.given[warning.Text] = true; len(w.First) < maxWarnings {
		w.First = append(w.First, warning)
	} else {
		w.More++
	}
	return true
}

// Texts returns the warnings as users see them.
func (w *Warnings) Texts() (texts []string) {
	for _, warning := range w.First {
		if warning.Line > 0 {
			warning.Text = fmt.Sprintf("line %d: %s", warning.Line, warning.Text)
		}
		texts = append(texts, warning.Text)
	}
	if w.More > 0 {
		texts = append(texts, fmt.Sprintf("and %d more warnings", w.More))
	}
	return texts
}

// Warnf adds a warning, unless it has been given before.
func (f *File) Warnf(format string, args ...any) {
	w := Warning{Text: strings.ToValidUTF8(fmt.Sprintf(format, args...), "\ufffd")}
	if f.Line > 0 {
		w.Line = f.Line + f.Warnings.Shift
	}
	if f.Warnings.Add(w) {
		f.Memory.Take(64 + len(w.Text))
	}
}

// WarnOfFailuref is Warnf for a failure that the harness reports.
func (f *File) WarnOfFailuref(format string, args ...any) {
	f.Failed = true
	f.Warnf(format, args...)
}
