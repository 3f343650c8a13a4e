package profiles

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/google/pprof/profile"
	"google.golang.org/protobuf/encoding/protowire"
)

// The numbers of the fields of pprof's profile.proto that matter before it is decoded.
const (
	sampleTypeField, sampleField, locationField, stringField, lastField = 1, 2, 4, 6, 15
	// labelField is in a sample.
	labelField = 3
)

var errNotPprof = errors.New("it is not in pprof's format")

// eachField visits the fields of a protocol buffer. The content is nil for a number.
func eachField(message []byte, visit func(number protowire.Number, content []byte) error) error {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 && errors.Is(protowire.ParseError(size), io.ErrUnexpectedEOF) {
			return io.ErrUnexpectedEOF
		} else if size < 0 || kind != protowire.VarintType && kind != protowire.BytesType {
			return errNotPprof
		}
		var content []byte
		if kind == protowire.BytesType {
			content, _ = protowire.ConsumeBytes(message[protowire.SizeTag(number):])
		}
		if err := visit(number, content); err != nil {
			return err
		}
		message = message[size:]
	}
	return nil
}

// startsAsPprof looks for a sample type, which is a name and a unit. Its bytes occur in no text.
func startsAsPprof(head []byte) (found bool) {
	_ = eachField(head, func(number protowire.Number, content []byte) error { // The head may end within a field.
		if number > lastField {
			return errNotPprof
		}
		var inner []protowire.Number
		if number == sampleTypeField && eachField(content, func(n protowire.Number, _ []byte) error {
			inner = append(inner, n)
			return nil
		}) == nil {
			found = found || len(content) > 0 && content[0] == byte(protowire.EncodeTag(1, protowire.VarintType)) && slices.Equal(inner, []protowire.Number{1, 2})
		}
		return nil
	})
	return found
}

// reserveDecoding reserves what the decoder will take, since it has no limit of its own.
func (b *builder) reserveDecoding(data []byte) error {
	return eachField(data, func(number protowire.Number, content []byte) error {
		switch number {
		case stringField:
			return b.reserve(64 + len(content))
		case sampleField, locationField:
			return cmp.Or(b.reserve(256), eachField(content, func(inner protowire.Number, content []byte) error {
				if number == sampleField && inner == labelField {
					return b.reserve(800) // Labels are decoded into maps.
				}
				return b.reserve(64 + 16*len(content))
			}))
		}
		return b.reserve(256 + 32*len(content))
	})
}

func (b *builder) readPprof(data []byte) error {
	if err := b.reserveDecoding(data); err != nil {
		return err
	}
	p, err := profile.ParseUncompressed(data)
	if err == nil {
		err = p.CheckValid()
	}
	if err != nil {
		return fmt.Errorf("%w: %.200v", errNotPprof, err) //nolint:errorlint // Its text may quote much of the file.
	}
	for _, t := range p.SampleType {
		b.types = append(b.types, fmt.Sprintf("%.50s", t.Type))
	}
	// A location has several functions where they were inlined, the innermost first.
	frames := make(map[*profile.Location][]int32, len(p.Location))
	for _, l := range p.Location {
		for i := range max(len(l.Line), 1) {
			id, err := b.id(functionAt(l, i))
			if err != nil {
				return err
			}
			frames[l] = append(frames[l], id)
		}
	}
	for _, sample := range p.Sample {
		depth := 0
		for _, l := range sample.Location {
			depth += len(frames[l])
		}
		s, err := b.addStack(depth)
		if err != nil {
			return err
		}
		for _, l := range sample.Location {
			s.frames = append(s.frames, frames[l]...)
		}
		slices.Reverse(s.frames)
		for i, value := range sample.Value {
			s.values[i] = float64(value)
		}
	}
	return nil
}

// functionAt names code without symbols by its binary, since addresses differ between runs.
func functionAt(l *profile.Location, line int) string {
	switch {
	case line < len(l.Line) && l.Line[line].Function != nil && l.Line[line].Function.Name != "":
		return l.Line[line].Function.Name
	case l.Mapping != nil && l.Mapping.File != "":
		return fmt.Sprintf("[%.100s]", path.Base(l.Mapping.File[max(len(l.Mapping.File)-200, 0):]))
	}
	return "[unknown]"
}
