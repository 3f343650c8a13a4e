package jsondoc

import (
	"fmt"
	"math"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/result"
)

const (
	// maxDepth keeps an expression that builds each value's path from needing the square of the file's size.
	maxDepth = 100
	// maxString bounds what splitting one string, or matching all over it, can take. Longer ones are pictures and profiles.
	maxString = 64 << 10
)

// These are the bytes that a tree holds for one of each, with room for an expression
// to copy it, as to_entries and sort do.
const (
	objectBytes  = 1400
	memberBytes  = 500
	elementBytes = 120
)

// Value returns d as maps, slices, strings, float64, booleans and nil, for a caller that
// does not know its shape. A bare NaN or Infinity is NaN, and a very long string is nil.
func (d *Document) Value() (v any, err error) {
	err = d.scan(func(dec *jsontext.Decoder) (err error) {
		v, err = (&tree{d: d, dec: dec}).read()
		return err
	})
	return v, err
}

var (
	errTooDeep  = fmt.Errorf("the JSON is nested more than %d deep", maxDepth)
	errLongName = fmt.Errorf("a key of the JSON has more than %d bytes", maxString)
)

// At gives err the line at which d starts.
func (d *Document) At(err error) error {
	line, _ := text.Position(d.text, d.start)
	return &result.Error{Line: line, Err: err}
}

type tree struct {
	d    *Document
	dec  *jsontext.Decoder
	size int
}

func (t *tree) take(bytes int) {
	t.size += bytes
	t.d.held.atLeast(t.size)
}

func (t *tree) read() (any, error) {
	kind := t.dec.PeekKind()
	if kind != '{' && kind != '[' {
		return t.scalar()
	}
	if _, err := t.dec.ReadToken(); err != nil {
		return nil, err
	} else if t.dec.StackDepth() > maxDepth {
		return nil, errTooDeep
	}
	if kind == '[' {
		return t.array()
	}
	return t.object()
}

func (t *tree) scalar() (any, error) {
	v, err := t.dec.ReadValue()
	if err != nil {
		return nil, err
	}
	switch v.Kind() {
	case '0':
		return Float(v)
	case 't', 'f':
		return v.Kind() == 't', nil
	case '"':
		if t.d.repaired && string(v) == nonFinite {
			return math.NaN(), nil
		} else if len(v) > maxString {
			return nil, nil
		}
		t.take(4 * len(v))
		return string(Bytes(v)), nil
	}
	return nil, nil
}

func (t *tree) array() (any, error) {
	elements := []any{}
	for t.dec.PeekKind() != ']' {
		t.take(elementBytes)
		v, err := t.read()
		if err != nil {
			return nil, err
		}
		elements = append(elements, v)
	}
	_, err := t.dec.ReadToken()
	return elements, err
}

func (t *tree) object() (any, error) {
	t.take(objectBytes)
	members := map[string]any{}
	for t.dec.PeekKind() != '}' {
		name, err := t.dec.ReadValue()
		if err != nil {
			return nil, err
		} else if len(name) > maxString {
			return nil, errLongName
		}
		t.take(memberBytes + 4*len(name))
		key := string(Bytes(name))
		if members[key], err = t.read(); err != nil {
			return nil, err
		}
	}
	_, err := t.dec.ReadToken()
	return members, err
}
