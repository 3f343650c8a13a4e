package jsondoc

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Scalar is the text of a value whose type varies between writers. It is
// empty for null, an object or an array.
type Scalar string

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (s *Scalar) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	v, err := dec.ReadValue()
	switch {
	case err != nil:
		return err
	case v.Kind() == 'n' || v.Kind() == '{' || v.Kind() == '[':
		*s = ""
	case string(v) == nonFinite:
		*s = "NaN"
	default:
		*s = Scalar(Bytes(v))
	}
	return nil
}

// Ordered is an object whose member names are data, in the file's order. After an
// error it holds the members before the error.
type Ordered[T any] []Named[T]

// A Named is a member of an [Ordered] object.
type Named[T any] struct {
	Name  string
	Value T
}

// UnmarshalJSONFrom implements [json.UnmarshalerFrom].
func (o *Ordered[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != '{' {
		return fmt.Errorf("unexpected %s", kindNames[token.Kind()])
	}
	for dec.PeekKind() != '}' {
		if token, err = dec.ReadToken(); err != nil {
			return err
		}
		member := Named[T]{Name: token.String()}
		if err := json.UnmarshalDecode(dec, &member.Value); err != nil {
			return err
		}
		*o = append(*o, member)
	}
	_, err = dec.ReadToken()
	return err
}
