// Package jsondoc reads JSON as harnesses write it: among log lines, with bare NaN
// and Infinity, and perhaps not yet finished.
//
// Its errors are [*result.Error] with a line and a column. Their cause is
// [result.ErrIncomplete] if the text ends inside a document.
package jsondoc

import (
	"bytes"
	"errors"
	"iter"
	"reflect"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/benchtail/benchtail/parsers/internal/memory"
)

// A Document is an object, or an array of objects, that starts a line. A nil
// Document matches nothing and has no documents after it.
type Document struct {
	text  []byte // the whole file
	start int
	index int // among the file's documents
	held  *held
	body  []byte // text[start:], or a repaired copy of it

	repaired bool
	size     int   // of the document, once it has been read to its end
	err      error // why it cannot be read to its end
	names    map[string]bool
	allNames bool // whether names is complete

	next     *Document
	searched bool // whether next is known
}

// Find returns the first document in text, or nil.
func Find(text []byte) *Document { return FindWithin(text, nil) }

// FindWithin is [Find] for documents that count in m what reading them holds.
func FindWithin(text []byte, m *memory.Meter) *Document { return find(text, 0, 0, &held{meter: m}) }

func find(text []byte, from, index int, h *held) *Document {
	if rest := text[from:]; bytes.IndexByte(rest, '{') < 0 && bytes.IndexByte(rest, '[') < 0 {
		return nil
	}
	for line := range bytes.Lines(text[from:]) {
		start := from + len(line) - len(skipSpace(line))
		from += len(line)
		if start < from && opens(text[start:]) {
			return &Document{text: text, start: start, body: text[start:], index: index, held: h}
		}
	}
	return nil
}

// opens tells a document from log lines such as "[1/3] Linking" or "{a b}".
func opens(text []byte) bool {
	var want byte
	switch text[0] {
	case '{':
		want = '"'
	case '[':
		want = '{'
	default:
		return false
	}
	rest := skipSpace(text[1:])
	return len(rest) == 0 || rest[0] == want
}

func skipSpace(b []byte) []byte {
	for len(b) > 0 && (b[0] == ' ' || b[0] == '\t' || b[0] == '\n') {
		b = b[1:]
	}
	return b
}

// All yields d and the documents after it, up to and including the first broken one.
func (d *Document) All() iter.Seq[*Document] {
	return func(yield func(*Document) bool) {
		for doc := d; doc != nil && yield(doc) && doc.Check() == nil; {
			doc = doc.following()
		}
	}
}

// linked is how many documents of a file are remembered. A log may have millions.
const linked = 20_000

func (d *Document) following() *Document {
	if d.searched {
		return d.next
	}
	next := find(d.text, d.start+d.size, d.index+1, d.held)
	if d.index < linked {
		d.held.meter.Take(600)
		d.next, d.searched = next, true
	}
	return next
}

// Any reports whether d or a document after it matches. It looks at those that are
// remembered, since each format would otherwise parse all of a long log again.
func (d *Document) Any(match func(*Document) bool) bool {
	for doc := range d.All() {
		if match(doc) {
			return true
		}
		// Finding the next document means parsing this one, so first check that there may be one.
		if rest := doc.text[doc.start:]; doc.index == linked || !startsLine(rest, '{') && !startsLine(rest, '[') {
			break
		}
	}
	return false
}

// startsLine reports whether c starts any line of text but the first.
func startsLine(text []byte, c byte) bool {
	for {
		i := bytes.IndexByte(text, c)
		if i < 0 || i > 0 && text[i-1] == '\n' {
			return i > 0
		}
		text = text[i+1:]
	}
}

// Each calls read for d and each document after it that matches, since runners
// append one to another. The others are log lines. It fails if none matches.
func (d *Document) Each(match func(*Document) bool, read func(*Document) error) error {
	found := false
	for doc := range d.All() {
		visit := (*Document).Check
		if match(doc) {
			visit, found = read, true
		}
		if err := visit(doc); err != nil {
			return err
		}
	}
	if !found {
		return errors.New("the file holds no JSON of this format")
	}
	return nil
}

// IsObject reports whether d is an object that has all these members.
func (d *Document) IsObject(names ...string) bool {
	return d != nil && d.body[0] == '{' && d.has(names)
}

// IsArrayOf reports whether d is an array whose first element is an object
// that has all these members.
func (d *Document) IsArrayOf(names ...string) bool {
	return d != nil && d.body[0] == '[' && d.has(names)
}

// has reports whether the object has all these members. It stops once it has seen
// them, and reads to the object's end only once.
func (d *Document) has(names []string) bool {
	missing := func(name string) bool { return !d.names[name] }
	if d.allNames || !slices.ContainsFunc(names, missing) {
		return !slices.ContainsFunc(names, missing)
	}
	d.names = map[string]bool{}
	size := 0
	// An error just ends the list of names. Check and Decode report it.
	_ = d.scan(func(dec *jsontext.Decoder) error {
		for opened := jsontext.Kind(0); opened != '{'; {
			token, err := dec.ReadToken()
			if err != nil {
				return err
			}
			opened = token.Kind()
		}
		for dec.PeekKind() == '"' {
			name, err := dec.ReadToken()
			if err != nil {
				return err
			}
			key := name.String()
			d.names[key], size = true, size+64+len(key)
			d.held.atLeast(size)
			if !slices.ContainsFunc(names, missing) {
				return nil
			}
			if err := dec.SkipValue(); err != nil {
				return err
			}
		}
		_, err := dec.ReadToken()
		return err
	}, jsontext.AllowDuplicateNames(true))
	d.allNames = slices.ContainsFunc(names, missing)
	return !d.allNames
}

// Check returns the first syntax error in d.
func (d *Document) Check() error {
	if d.size == 0 && d.err == nil {
		d.err = d.scan((*jsontext.Decoder).SkipValue, jsontext.AllowDuplicateNames(true))
	}
	return d.err
}

// Decode stores d in the value that v points to. A name that an object has
// twice is an error, unless opts allow it.
func (d *Document) Decode(v any, opts ...json.Options) error {
	d.countDecoded()
	return d.scan(func(dec *jsontext.Decoder) error {
		reflect.ValueOf(v).Elem().SetZero() // Clear what a first try left.
		return json.UnmarshalDecode(dec, v)
	}, opts...)
}

// scan calls read with a decoder at d's start. Bare NaN is rare, so the text is
// repaired, and read called again, only after a syntax error.
func (d *Document) scan(read func(*jsontext.Decoder) error, opts ...json.Options) error {
	// The decoder reads a bytes.Buffer in place.
	dec := jsontext.NewDecoder(bytes.NewBuffer(d.body), json.JoinOptions(opts...), jsontext.AllowInvalidUTF8(true))
	err := read(dec)
	if _, syntax := errors.AsType[*jsontext.SyntacticError](err); syntax && !d.repaired {
		d.body, d.repaired = repair(d.body, d.held), true
		return d.scan(read, opts...)
	}
	if err != nil {
		return d.locate(err)
	}
	if dec.StackDepth() == 0 {
		d.size = int(dec.InputOffset())
	}
	return nil
}
