package config

import (
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// A Match picks tracks by their labels. The zero Match picks all.
type Match struct {
	Suite    Pattern `yaml:"suite"`
	Group    Pattern `yaml:"group"`
	Workload Pattern `yaml:"workload"`
	Phase    Pattern `yaml:"phase"`
	Measure  Pattern `yaml:"measure"`
}

// Matches reports whether m picks t.
func (m *Match) Matches(t *result.Track) bool {
	return selector.Selector{
		{Label: series.Suite, Matcher: &m.Suite}, {Label: series.Group, Matcher: &m.Group}, {Label: series.Workload, Matcher: &m.Workload},
		{Label: series.Phase, Matcher: &m.Phase}, {Label: series.Measure, Matcher: &m.Measure},
	}.Track(t)
}

// A Pattern matches a whole label value, either as a regular expression or
// literally, since benchmark names are full of brackets. The zero Pattern matches
// everything.
type Pattern struct {
	text string
	re   *regexp.Regexp
}

// UnmarshalYAML implements [yaml.Unmarshaler].
func (p *Pattern) UnmarshalYAML(node *yaml.Node) (err error) {
	if err := node.Decode(&p.text); err != nil {
		return err
	}
	if p.re, err = regexp.Compile(`^(?s:` + p.text + `)$`); err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return nil
}

func (p Pattern) String() string { return p.text }

// Matches reports whether p matches value.
func (p Pattern) Matches(value string) bool {
	return p.re == nil || value == p.text || p.re.MatchString(value)
}

// expand returns template with $1 and the like filled in from value, or value
// itself if there is no template.
func (p Pattern) expand(value, template string) string {
	switch {
	case template == "":
		return value
	case p.re == nil || !p.re.MatchString(value):
		return template
	}
	return p.re.ReplaceAllString(value, template)
}
