// Package source is what a format reads from, and how it presents itself.
//
// A format is a package that exports one [Format]. It takes decoded text from
// a [File] and hands figures to a [builder.File], which converts, pools and
// checks them in the same way for all formats.
package source

import "github.com/benchtail/benchtail/parsers/internal/builder"

// A Format recognises and reads one kind of result file.
type Format struct {
	// Name may be shared by the forms of one harness's output.
	Name string
	// Fallback is set if the format fits other harnesses' files too. It then gets
	// only those that no other format claims, as results or as companions.
	Fallback bool
	// Lines is set if files grow a line at a time. A last line that has no
	// line break is then left out when Read fails on it.
	Lines bool
	// Match judges a file by its content. It should be cheap.
	Match func(*File) Match
	// Companion, if set, reports whether a file is one of the harness's own
	// that holds nothing to count. It is asked only after every Match.
	Companion func(*File) bool
	// Read gives the file's figures to out. It may be called on a file that
	// Match did not claim, since users can name the format.
	Read func(src *File, out *builder.File) error
}

// A Match is how sure a format is of a file.
type Match int

const (
	// No means that the file is something else.
	No Match = iota
	// SoFar means that it could be the start of a file in the format.
	SoFar
	// Yes claims the file, with any faults that it turns out to have.
	Yes
)

// If returns [Yes] if ok is set, and else [No].
func If(ok bool) Match {
	if ok {
		return Yes
	}
	return No
}
