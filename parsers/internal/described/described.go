// Package described reads formats that are given as data: JSON by a jq expression,
// text by regular expressions, and tables by the names of their columns.
//
// All three yield records of named fields, and a field means the same in each.
// docs/describing.md lists them.
package described

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/history"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/result"
)

// A Description says how the files of a format are recognised and read.
type Description struct {
	// Name may be shared by the forms of one harness's output.
	Name string `yaml:"name"`
	JSON *JSON  `yaml:"json,omitempty"`
	Text *Text  `yaml:"text,omitempty"`
	CSV  *CSV   `yaml:"csv,omitempty"`
	// Measures are the fields that hold numbers, besides "value".
	Measures map[string]Measure `yaml:"measures,omitempty"`
	// Defaults are the fields of a record that does not have them.
	Defaults map[string]string `yaml:"defaults,omitempty"`
	// OK lists what the field "status" holds if a benchmark has not failed.
	OK []string `yaml:"ok,omitempty"`
	// Root names the folders below which a harness spreads the files of one run.
	Root []string `yaml:"root,omitempty"`
	// Decimal is the decimal mark of numbers that are written as text.
	Decimal string `yaml:"decimal,omitempty"`
}

// A Measure says what the numbers of a field are.
type Measure struct {
	Unit   string `yaml:"unit,omitempty"`
	Better string `yaml:"better,omitempty"`
}

var validName = regexp.MustCompile(`^\w[\w.-]*$`)

// Compile checks d, and returns the format that it describes.
func (d *Description) Compile() (source.Format, error) {
	f, err := d.compile()
	if err != nil {
		return f, fmt.Errorf("format %q: %w", d.Name, err)
	}
	return f, nil
}

func (d *Description) compile() (source.Format, error) {
	defaults, err := d.check()
	if err != nil {
		return source.Format{}, err
	}
	var k kind
	switch {
	case d.JSON != nil && d.Text == nil && d.CSV == nil:
		k, err = d.JSON.compile()
	case d.Text != nil && d.JSON == nil && d.CSV == nil:
		k, err = d.Text.compile(d)
	case d.CSV != nil && d.JSON == nil && d.Text == nil:
		k, err = d.CSV.compile(d)
	default:
		err = errors.New("give exactly one of json, text and csv")
	}
	f := k.Format
	f.Name = d.Name
	f.Read = func(src *source.File, out *builder.File) error {
		out.Root = d.root(src.Name)
		return k.read(&reader{Description: d, defaults: defaults, out: out, runs: history.New(out)}, src)
	}
	return f, err
}

// root returns the nearest folder above a file that Root names, or "".
func (d *Description) root(file string) string {
	for dir := path.Dir(file); dir != path.Dir(dir); dir = path.Dir(dir) {
		if slices.Contains(d.Root, path.Base(dir)) {
			return dir
		}
	}
	return ""
}

// A kind is the part of a format that differs between JSON, text and tables.
type kind struct {
	source.Format
	read func(*reader, *source.File) error
}

// check checks what all kinds share, and returns the record that each starts from.
func (d *Description) check() (defaults record, err error) {
	switch {
	case !validName.MatchString(d.Name):
		return defaults, errors.New("name: give one of letters, digits, dots and dashes")
	case d.Decimal != "" && d.Decimal != "." && d.Decimal != ",":
		return defaults, errors.New(`decimal: must be "." or ","`)
	}
	for _, name := range slices.Sorted(maps.Keys(d.Measures)) {
		m := d.Measures[name]
		if _, known := lookupUnit(m.Unit); m.Unit != "" && !known {
			err = fmt.Errorf("the unit %q is not known: write value for a number that needs no conversion", m.Unit)
		} else if isText(name) || name == valueField || name == stdDevField {
			err = errors.New("a field of this name has another meaning")
		} else {
			_, err = direction(m.Better, result.UnknownDirection)
		}
		if err != nil {
			return defaults, fmt.Errorf("measures.%s: %w", name, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.Defaults)) {
		if err := defaults.set(name, d.Defaults[name]); err != nil {
			return defaults, fmt.Errorf("defaults: %w", err)
		}
	}
	return defaults, nil
}

// isNumber reports whether a field holds what was measured.
func (d *Description) isNumber(field string) bool {
	_, ok := d.Measures[field]
	return ok || field == valueField
}

// checkFields checks the fields of text or a table, which are known before any file is read.
func (d *Description) checkFields(fields []string) error {
	for _, name := range fields {
		if !d.isNumber(name) && !isText(name) && name != stdDevField {
			return unknownField(name)
		}
	}
	switch {
	case !slices.ContainsFunc(fields, d.isNumber):
		return errors.New("no field is value, or is listed under measures")
	case !slices.Contains(fields, "workload") && d.Defaults["workload"] == "":
		return errors.New("no field is workload: name one, or give it under defaults")
	case slices.Contains(fields, "status") != (len(d.OK) > 0):
		return errors.New("the field status and the list ok go together")
	}
	return nil
}
