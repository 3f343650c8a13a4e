package described

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/internal/text"
	"github.com/benchtail/benchtail/parsers/result"
)

// Text describes a log.
type Text struct {
	// Match matches a line near the start of each file.
	Match string `yaml:"match"`
	// Lines name their groups after fields. The first that matches a line applies.
	Lines []string `yaml:"lines"`
}

// maxHeadBytes bounds the search for the line that marks a file, which most files do not have.
const maxHeadBytes = 1 << 20

type textFormat struct {
	marker   *regexp.Regexp
	patterns []pattern
}

type pattern struct {
	*regexp.Regexp
	// heading is set if it has no number. Its fields then hold for the lines below.
	heading bool
	// lasting is set if one of those fields also holds for later runs.
	lasting bool
}

func (t *Text) compile(d *Description) (k kind, err error) {
	var f textFormat
	if f.marker, err = regexp.Compile(t.Match); err != nil {
		return k, fmt.Errorf("text.match: %w", err)
	} else if f.marker.MatchString("") {
		return k, errors.New("text.match: give a regular expression for a line that only files of this format have")
	}
	var all []string
	for i, expression := range t.Lines {
		re, err := regexp.Compile(expression)
		if err != nil {
			return k, fmt.Errorf("text.lines, entry %d: %w", i+1, err)
		}
		fields := slices.DeleteFunc(slices.Clone(re.SubexpNames()), func(name string) bool { return name == "" })
		f.patterns = append(f.patterns, pattern{
			Regexp:  re,
			heading: !slices.ContainsFunc(fields, func(name string) bool { return d.isNumber(name) || name == "failure" || name == "warning" }),
			lasting: slices.ContainsFunc(fields, func(name string) bool { return name != "timestamp" && !label.IsPerRun(name) }),
		})
		all = append(all, fields...)
	}
	if err := d.checkFields(all); err != nil {
		return k, fmt.Errorf("text.lines: %w", err)
	}
	match := func(src *source.File) source.Match { return source.If(f.findMarker(src) != nil) }
	return kind{source.Format{Lines: true, Holds: source.OneRow, Match: match}, f.read}, nil
}

func trimEnd(line []byte) []byte { return bytes.TrimRight(line, " \t") }

func (f *textFormat) findMarker(src *source.File) []byte {
	for _, line := range text.Lines(src.Text[:min(len(src.Text), maxHeadBytes)]) {
		if line = trimEnd(line); f.marker.Match(line) {
			return line
		}
	}
	return nil
}

// find returns the first pattern that matches a line, and where its groups lie.
func (f *textFormat) find(line []byte) (*pattern, []int) {
	for i := range f.patterns {
		if at := f.patterns[i].FindSubmatchIndex(line); at != nil {
			return &f.patterns[i], at
		}
	}
	return nil, nil
}

// A match is a line, and where the groups of its pattern lie.
type match struct {
	*pattern
	line []byte
	at   []int
}

func (f *textFormat) read(r *reader, src *source.File) error {
	// headings has the last line of each such pattern, and above their fields.
	var headings []match
	above := r.defaults
	for n, line := range text.Lines(src.Text) {
		m := match{line: trimEnd(line)}
		if m.pattern, m.at = f.find(m.line); m.pattern == nil {
			continue
		}
		r.out.Line = n
		var err error
		if m.heading {
			headings = append(slices.DeleteFunc(headings, func(h match) bool { return h.pattern == m.pattern }), m)
			above = r.defaults
			for _, h := range headings {
				err = cmp.Or(err, h.fill(r, &above))
			}
			if err != nil {
				err = &result.Error{Line: n, Onward: true, Err: err}
			}
		} else {
			rec := above
			if err = m.fill(r, &rec); err == nil {
				err = r.add(&rec)
			}
		}
		if err := r.out.EndLine(r.blame(err)); err != nil {
			return err
		}
	}
	if r.out.Line = 0; r.out.Empty() && !r.out.Failed {
		return r.blame(fmt.Errorf("%w: text.lines finds no result so far", result.ErrIncomplete))
	}
	// A result must not be read twice, and the lines that follow it are marked as it is.
	if marker := f.findMarker(src); marker != nil {
		if p, _ := f.find(marker); p == nil || p.heading {
			r.out.Preamble = fmt.Appendf(nil, "%s\n", marker)
		}
	}
	for _, h := range headings {
		if h.lasting {
			r.out.Header = fmt.Appendf(r.out.Header, "%s\n", h.line)
		}
	}
	return nil
}

// These match what lies before and after a piece of a longer number. Within an
// expression's match, a comma and the like may part two numbers, but a point does not.
var (
	numberBefore = regexp.MustCompile(`\d[.,'_]?$`)
	numberAfter  = regexp.MustCompile(`^(?:[.,'_]|[eE][-+]?)?\d`)
	digitsBefore = regexp.MustCompile(`\d\.?$`)
	digitsAfter  = regexp.MustCompile(`^\.?\d`)
)

// cutsNumber reports whether a group has only a piece of a number, as [\d.]+ has of 1,234, or after .* of any.
func (m match) cutsNumber(start, end int) bool {
	before, after := m.line[max(start-2, 0):start], m.line[end:]
	return digitsBefore.Match(before) && digitsAfter.Match(m.line[start:end]) ||
		digitsBefore.Match(m.line[start:end]) && digitsAfter.Match(after) ||
		start == m.at[0] && numberBefore.Match(before) || end == m.at[1] && numberAfter.Match(after)
}

func (m match) fill(r *reader, rec *record) error {
	for i, field := range m.SubexpNames() {
		start, end := m.at[2*i], m.at[2*i+1]
		if field == "" || start == end {
			continue
		}
		if r.isNumber(field) && m.cutsNumber(start, end) {
			return fmt.Errorf("the group %s takes %.40q, which is only a part of the number", field, m.line[start:end])
		}
		if err := r.setText(rec, field, string(m.line[start:end]), r.parseNumber); err != nil {
			return err
		}
	}
	return nil
}
