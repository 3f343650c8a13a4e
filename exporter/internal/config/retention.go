package config

import (
	"fmt"
	"time"

	"go.yaml.in/yaml/v3"
)

// Retention says how long runs are kept. Those that it does not name are kept for good.
type Retention struct {
	PullRequests Lifetime `yaml:"pull_requests"`
}

// A Lifetime counts from a run's arrival. 0 is for good.
type Lifetime time.Duration

// UnmarshalYAML takes a bare 0 too, which the decoder's own durations do not.
func (l *Lifetime) UnmarshalYAML(node *yaml.Node) error {
	d, err := time.ParseDuration(node.Value)
	if err != nil || d < 0 {
		return fmt.Errorf("line %d: the retention %q is not a duration such as 720h, or 0 to keep all", node.Line, node.Value)
	}
	*l = Lifetime(d)
	return nil
}
