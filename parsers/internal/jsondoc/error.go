package jsondoc

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/result"
)

var kindNames = map[jsontext.Kind]string{
	'n': "null", 't': "boolean", 'f': "boolean", '"': "string", '0': "number", '{': "object", '[': "array",
}

// locate rewords a decoder's error in terms of the file, since users do not know our Go types.
func (d *Document) locate(err error) error {
	offset := 0
	if errors.Is(err, io.ErrUnexpectedEOF) {
		offset, err = len(d.body), result.ErrIncomplete
	} else if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = int(syntax.ByteOffset), fmt.Errorf("invalid JSON: %w", syntax.Err)
	} else if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		cause := semantic.Err
		if cause == nil {
			cause = fmt.Errorf("unexpected %s", kindNames[semantic.JSONKind])
		}
		offset, err = int(semantic.ByteOffset), fmt.Errorf("%s: %w", semantic.JSONPointer, cause)
	}
	line, column := text.Position(d.text, d.start+offset)
	return &result.Error{Line: line, Column: column, Err: err}
}
