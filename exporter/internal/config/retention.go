package config

import (
	"fmt"
	"time"

	"go.yaml.in/yaml/v3"
)

// Retention says how long runs are kept. Runs of any other kind are kept forever.
type Retention struct {
	PullRequests Lifetime `yaml:"pull_requests"`
}

// A Lifetime is how long a run is kept after it arrives. 0 means forever.
type Lifetime time.Duration

// UnmarshalYAML also accepts a bare 0, which the decoder refuses for a time.Duration.
func (l *Lifetime) UnmarshalYAML(node *yaml.Node) error {
	d, err := time.ParseDuration(node.Value)
	if err != nil || d < 0 {
		return fmt.Errorf("line %d: the retention %q is not a duration such as 720h, or 0 to keep all", node.Line, node.Value)
	}
	*l = Lifetime(d)
	return nil
}
