package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/benchtail/benchtail/parsers/result"
)

// The actions of a [Rule].
const (
	Keep   = "keep"
	Drop   = "drop"
	Rename = "rename"
)

// A Rule keeps, drops or renames results as they arrive.
type Rule struct {
	Action string `yaml:"action"`
	Match  `yaml:",inline"`
	To     NewNames `yaml:"to"`
}

// NewNames are the labels that a rename sets. Each may refer to the capture groups
// of the same label's pattern, as in ${1}.
type NewNames struct {
	Group    string `yaml:"group"`
	Workload string `yaml:"workload"`
	Measure  string `yaml:"measure"`
}

func (r *Rule) validate() error {
	switch {
	case r.Action != Keep && r.Action != Drop && r.Action != Rename:
		return fmt.Errorf("the action is %q, and must be keep, drop or rename", r.Action)
	case (r.Action == Rename) == (r.To == NewNames{}):
		return errors.New(`"to" goes with the action rename, and only with that`)
	case r.Match == Match{}:
		return errors.New("it names no suite, group, workload, phase or measure")
	case strings.ContainsAny(r.To.Group+r.To.Workload+r.To.Measure, "\"`\n\t"):
		return errors.New("a new name cannot contain a double quote, a backtick, a tab or a line break")
	}
	return nil
}

// Apply returns a track's key after the rule, and whether the track is kept. A
// keep rule drops nothing from suites that it does not match.
func (r *Rule) Apply(t *result.Track) (result.Key, bool) {
	key, matches := t.Key, r.Matches(t)
	switch {
	case r.Action == Keep:
		return key, matches || !r.Suite.Matches(t.Suite)
	case r.Action == Drop:
		return key, !matches
	case matches:
		key.Group = r.Group.expand(key.Group, r.To.Group)
		key.Workload = cmp.Or(r.Workload.expand(key.Workload, r.To.Workload), key.Workload)
		key.Measure = cmp.Or(r.Measure.expand(key.Measure, r.To.Measure), key.Measure)
	}
	return key, true
}

// String returns a canonical form of the rule. The ledger stores it to remember
// which renames it has applied.
func (r *Rule) String() string {
	return fmt.Sprintf("%s %q to %q", r.Action, []Pattern{r.Suite, r.Group, r.Workload, r.Phase, r.Measure},
		[]string{r.To.Group, r.To.Workload, r.To.Measure})
}
