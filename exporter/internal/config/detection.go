package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// A Policy says how the tracks that it matches are judged. A key that it does not
// set keeps its value from earlier policies.
type Policy struct {
	Match             `yaml:",inline"`
	MinChange         *Percentage       `yaml:"min_change"`
	MinAbsoluteChange *float64          `yaml:"min_absolute_change"`
	Better            result.Direction  `yaml:"better"`
	Ignore            *bool             `yaml:"ignore"`
	Budget            *float64          `yaml:"budget"`
	OneOff            *bool             `yaml:"one_off"`
	ExpectEvery       *Duration         `yaml:"expect_every"`
	AlertLabels       map[string]string `yaml:"alert_labels"`
}

// A Percentage is a fraction that is written with a percent sign, as in 2.5%. The
// sign is required, since a bare 0.5 could be a percentage or a fraction.
type Percentage float64

// UnmarshalYAML implements [yaml.Unmarshaler].
func (p *Percentage) UnmarshalYAML(node *yaml.Node) error {
	number, hasPercent := strings.CutSuffix(node.Value, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if !hasPercent || err != nil || !(value >= 0) {
		return fmt.Errorf("line %d: %q is not a percentage such as 2.5%%", node.Line, node.Value)
	}
	*p = Percentage(value / 100)
	return nil
}

var (
	labelName      = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_]*$`)
	reservedLabels = []string{
		series.Suite, series.IncidentID, series.Machine, series.Verdict, series.Kind, series.Alert, series.Summary, series.Description,
		series.DashboardURL, series.TriageURL, series.CompareURL, "alertname", "severity", "job", "instance",
	}
)

func (p *Policy) validate() error {
	if !slices.Contains([]result.Direction{result.UnknownDirection, result.Lower, result.Higher, result.Neither}, p.Better) {
		return fmt.Errorf("better is %q, and must be lower, higher or neither", p.Better)
	}
	if p.Budget != nil && p.Measure == (Pattern{}) {
		return errors.New("a budget needs a measure, since it is in that measure's base unit")
	}
	if p.ExpectEvery != nil && p.Match != (Match{Suite: p.Suite}) {
		return errors.New("expect_every is for whole suites, so its entry can name only a suite")
	}
	for name := range p.AlertLabels {
		if !labelName.MatchString(name) || slices.Contains(reservedLabels, name) {
			return fmt.Errorf("%q cannot be the name of an alert label", name)
		}
	}
	return nil
}

// Judging is the settings for one track, merged from all policies that match it.
type Judging struct {
	MinChange, MinAbsoluteChange float64
	Better                       result.Direction
	Ignore, OneOff               bool
	Budget                       *float64
	ExpectEvery                  time.Duration
	AlertLabels                  map[string]string
}

// Policies returns the entries of Detection, or those that have replaced them.
func (c *Config) Policies() []Policy {
	if c.reloaded != nil && c.reloaded.Load() != nil {
		return *c.reloaded.Load()
	}
	return c.Detection
}

// SetDetection replaces the policies of c and of its copies, while they are in use.
func (c *Config) SetDetection(policies []Policy) { c.reloaded.Store(&policies) }

// JudgingOf returns the settings for a track. The direction better, that of its
// measure, applies unless a policy overrides it.
func (c *Config) JudgingOf(t *result.Track, better result.Direction) Judging {
	j := Judging{Better: better}
	policies := c.Policies()
	for i := range policies {
		p := &policies[i]
		if !p.Matches(t) {
			continue
		}
		override(&j.MinChange, (*float64)(p.MinChange))
		override(&j.MinAbsoluteChange, p.MinAbsoluteChange)
		override(&j.Ignore, p.Ignore)
		override(&j.OneOff, p.OneOff)
		if p.ExpectEvery != nil {
			j.ExpectEvery = p.ExpectEvery.Duration
		}
		j.Better, j.Budget = cmp.Or(p.Better, j.Better), cmp.Or(p.Budget, j.Budget)
		if j.AlertLabels == nil && len(p.AlertLabels) > 0 {
			j.AlertLabels = map[string]string{}
		}
		maps.Copy(j.AlertLabels, p.AlertLabels)
	}
	return j
}

func override[T any](value, with *T) {
	if with != nil {
		*value = *with
	}
}

// AlertLabelNames returns the names of all labels for routing alerts, sorted.
func (c *Config) AlertLabelNames() []string {
	var names []string
	for _, p := range c.Policies() {
		names = slices.AppendSeq(names, maps.Keys(p.AlertLabels))
	}
	slices.Sort(names)
	return slices.Compact(names)
}
