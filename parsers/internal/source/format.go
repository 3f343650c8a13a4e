// Package source defines what a format is, and the file that it reads from.
//
// A format is a package that exports a [Format]. It takes decoded text from a [File]
// and hands values to a [builder.File], which converts, pools and checks them in the
// same way for all formats.
package source

import "github.com/benchtail/benchtail/parsers/internal/builder"

// A Format recognises and reads one kind of result file.
type Format struct {
	// Name may be shared by the forms of one harness's output.
	Name string
	// Fallback is set if the format could match other harnesses' files too. It is then
	// tried only on files that no other format matches or knows as companions.
	Fallback bool
	// Lines is set if files grow a line at a time. A last line that has no
	// line break is then left out when Read fails on it.
	Lines bool
	// Holds, if set, returns how many bytes Read holds besides what it hands to the
	// builder: see [OneRow] and [AllRows]. JSON documents count themselves.
	Holds func(*File) int
	// Match decides by its content whether a file is in this format. It should be cheap.
	Match func(*File) Match
	// Companion, if set, reports whether a file comes from the harness but holds no
	// results to count. It is called only if no ordinary format matches.
	Companion func(*File) bool
	// Read adds the file's values to out. It may be called on a file that Match did
	// not accept, since users can name the format. If Lines is set, it should end each
	// line with [builder.File.EndLine], so that one pass finds all bad lines.
	Read func(src *File, out *builder.File) error
}

// A Match is how sure a format is of a file.
type Match int

const (
	// No means that the file is something else.
	No Match = iota
	// SoFar means that it could be the start of a file in the format.
	SoFar
	// Yes means that the file is in this format, even if it turns out to have errors.
	Yes
)

// If returns [Yes] if ok is set, and else [No].
func If(ok bool) Match {
	if ok {
		return Yes
	}
	return No
}
