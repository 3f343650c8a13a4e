package parsers

import (
	"slices"

	"github.com/benchtail/benchtail/parsers/internal/described"
	"github.com/benchtail/benchtail/parsers/internal/source"
)

// Descriptions are formats that are given as data, and are tried before the built-in
// ones. Decode them from the YAML list that docs/describing.md documents. The zero
// value has none.
type Descriptions struct {
	given []described.Description
	// formats has the built-in ones too.
	formats []source.Format
}

// UnmarshalYAML decodes and checks the descriptions.
func (d *Descriptions) UnmarshalYAML(decode func(any) error) error {
	var given []described.Description
	if err := decode(&given); err != nil {
		return err
	}
	own := make([]source.Format, len(given))
	for i := range given {
		var err error
		if own[i], err = given[i].Compile(); err != nil {
			return err
		}
	}
	d.given, d.formats = given, slices.Concat(own, formats)
	return nil
}

// MarshalYAML returns the descriptions as they were given.
func (d Descriptions) MarshalYAML() (any, error) { return d.given, nil }

// Formats returns the names that [Options.Format] accepts with d.
func (d Descriptions) Formats() []string { return names(d.all()) }

func (d Descriptions) all() []source.Format {
	if d.formats == nil {
		return formats
	}
	return d.formats
}

// BuiltInDescription returns a configuration file that describes a built-in format. It
// is empty if there is no such format, or if that is written in Go.
func BuiltInDescription(format string) string { return string(described.Source(format)) }
