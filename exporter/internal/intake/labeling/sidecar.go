package labeling

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/benchtail/benchtail/parsers/result"
)

// SidecarName is the name of the file that labels the results beside and below it.
const SidecarName = "benchtail.json"

// Sidecars returns the sidecars that apply to the named file, nearest first.
// An error is a [*result.Error].
func Sidecars(fsys fs.FS, name string) ([]Source, error) {
	var sources []Source
	for dir := path.Dir(name); ; dir = path.Dir(dir) {
		sidecar := path.Join(dir, SidecarName)
		data, err := fs.ReadFile(fsys, sidecar)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, &result.Error{File: sidecar, Err: err}
		default:
			labels, err := parseSidecar(sidecar, data)
			if err != nil {
				return nil, err
			}
			sources = append(sources, Source{sidecar, labels})
		}
		if dir == "." {
			return sources, nil
		}
	}
}

func parseSidecar(name string, data []byte) (result.Labels, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil {
		return result.Labels{}, &result.Error{File: name, Err: err}
	}
	decoder := jsontext.NewDecoder(bytes.NewReader(text))
	labels, err := decodeSidecar(decoder)
	if err == nil {
		return labels, nil
	}
	offset := decoder.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = syntax.ByteOffset, syntax.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = result.ErrIncomplete
	}
	return labels, &result.Error{File: name, Line: 1 + bytes.Count(text[:offset], []byte("\n")), Err: err}
}

func decodeSidecar(decoder *jsontext.Decoder) (labels result.Labels, err error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return labels, err
	}
	if token.Kind() != '{' {
		return labels, errors.New(`it must be a JSON object, such as {"commit": "4f2a9c1"}`)
	}
	for {
		if token, err = decoder.ReadToken(); err != nil {
			return labels, err
		}
		if token.Kind() == '}' {
			break
		}
		key := token.String()
		if token, err = decoder.ReadToken(); err != nil {
			return labels, err
		}
		switch token.Kind() {
		case 'n':
		case '"', '0', 't', 'f': // Numbers are allowed because CI systems number their runs.
			if err := Set(&labels, key, token.String()); err != nil {
				return labels, err
			}
		case '{':
			if !strings.EqualFold(key, detailsField) {
				return labels, fmt.Errorf("the value of %q must be a string", key)
			}
			if err := decodeDetails(decoder, &labels); err != nil {
				return labels, err
			}
		default:
			return labels, fmt.Errorf("the value of %q must be a string", key)
		}
	}
	// A script that uses >> in place of > leaves two objects, and the stale first one
	// would silently win.
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return labels, errors.New("more follows the JSON object")
	}
	return labels, nil
}

// decodeDetails reads the rest of an object.
func decodeDetails(decoder *jsontext.Decoder, labels *result.Labels) error {
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return err
		}
		key := token.String()
		switch value, err := decoder.ReadToken(); {
		case err != nil:
			return err
		case value.Kind() == '{' || value.Kind() == '[':
			return fmt.Errorf("the value of the detail %q must be a string", key)
		case value.Kind() != 'n':
			if err := AddDetail(labels, key, value.String()); err != nil {
				return err
			}
		}
	}
}
