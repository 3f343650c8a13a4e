// Package text undoes what editors, terminals and CI logs do to a file, so that
// every format reads UTF-8 with LF line breaks and no colour codes.
package text

import (
	"bytes"
	"fmt"
	"iter"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bom = "\ufeff"

// ciTimestamp is what GitHub Actions, Azure and Jenkins put before each line.
var ciTimestamp = regexp.MustCompile(`^\[?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z\]?( |$)`)

// EscapeSequence is a terminal's colour, movement, link or title, or the start of one.
var EscapeSequence = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]?|[\]PX^_][^\a\x1b]*\a?|[ -/]*[0-~]?)`)

// Decode returns raw as UTF-8 with LF line breaks, and without byte order
// marks, ANSI sequences and leading CI timestamps. A file that needs none of
// this is returned as it is, not copied.
//
// A lone CR ends a line: what a progress display overwrote becomes a log line,
// and nothing is lost. Invalid bytes are kept, so names stay distinct.
func Decode(raw []byte) ([]byte, error) {
	if IsDecoded(raw) {
		return raw, nil
	}
	decoded := bytes.TrimPrefix(raw, []byte(bom))
	if IsUTF16(raw) {
		var err error
		if decoded, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), raw); err != nil {
			return nil, fmt.Errorf("decode text: %w", err)
		}
	}
	// UTF-16 that is still being written may end in half a character.
	decoded = bytes.TrimSuffix(decoded, []byte(string(utf8.RuneError)))

	clean := make([]byte, 0, len(decoded))
	for line := range bytes.Lines(decoded) {
		content := bytes.TrimRight(line, "\r\n")
		for part := range bytes.SplitSeq(content, []byte("\r")) {
			clean = append(append(clean, cleanLine(part)...), '\n')
		}
		if len(content) == len(line) {
			clean = clean[:len(clean)-1]
		}
	}
	return clean, nil
}

// IsDecoded reports whether [Decode] returns raw as it is.
func IsDecoded(raw []byte) bool { return utf8.Valid(raw) && !needsCleaning(raw) }

// IsUTF16 reports whether raw starts with a byte order mark of UTF-16.
func IsUTF16(raw []byte) bool {
	return bytes.HasPrefix(raw, []byte("\xff\xfe")) || bytes.HasPrefix(raw, []byte("\xfe\xff"))
}

// EncodeLike returns text in the encoding of raw: in UTF-16, with the mark that
// [Decode] knows it by, or else as it is.
func EncodeLike(raw, text []byte) ([]byte, error) {
	for mark, order := range map[string]unicode.Endianness{"\xff\xfe": unicode.LittleEndian, "\xfe\xff": unicode.BigEndian} {
		if bytes.HasPrefix(raw, []byte(mark)) {
			return unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().Bytes(append([]byte(bom), text...))
		}
	}
	return text, nil
}

func needsCleaning(text []byte) bool {
	for _, mark := range []string{"\r", "\x1b", bom, "Z ", "Z] "} {
		if bytes.Contains(text, []byte(mark)) {
			return true
		}
	}
	return false
}

func cleanLine(line []byte) []byte {
	// Concatenated files have a byte order mark at the start of each.
	line = bytes.TrimPrefix(line, []byte(bom))
	if bytes.IndexByte(line, '\x1b') >= 0 {
		line = EscapeSequence.ReplaceAll(line, nil)
	}
	return line[len(ciTimestamp.Find(line)):]
}

// Lines yields each line's number, from 1, and its content without the break.
func Lines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for n, rest := 1, text; len(rest) > 0; n++ {
			line := rest
			rest = nil
			if i := bytes.IndexByte(line, '\n'); i >= 0 {
				line, rest = line[:i], line[i+1:]
			}
			if !yield(n, line) {
				return
			}
		}
	}
}

// Position returns the line and the byte column of an offset, both from 1.
func Position(text []byte, offset int) (line, column int) {
	before := text[:min(offset, len(text))]
	return bytes.Count(before, []byte("\n")) + 1, len(before) - bytes.LastIndexByte(before, '\n')
}
