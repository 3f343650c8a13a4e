package config

import (
	"fmt"
	"time"

	"github.com/prometheus/common/model"
	"go.yaml.in/yaml/v3"
)

// A Duration is written as Prometheus writes them, as in 30d, or as Go does, as in 1.5h.
type Duration struct{ time.Duration }

// UnmarshalYAML implements [yaml.Unmarshaler].
func (d *Duration) UnmarshalYAML(node *yaml.Node) (err error) {
	if parsed, err := model.ParseDuration(node.Value); err == nil {
		d.Duration = time.Duration(parsed)
		return nil
	}
	if d.Duration, err = time.ParseDuration(node.Value); err != nil || d.Duration < 0 {
		return fmt.Errorf("line %d: expected a duration such as 90s, 12h or 30d", node.Line)
	}
	return nil
}
