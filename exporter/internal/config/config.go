// Package config reads the YAML file that --config names.
//
// Every key is optional, and an unknown one is an error. [Load] validates the
// values, and keeps those that may be secrets out of its errors. The keys stay
// valid from release to release; docs/configuration.md describes them.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	httpconfig "github.com/prometheus/common/config"
	"go.yaml.in/yaml/v3"

	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

// Config holds the settings that have no flag. docs/configuration.md describes them.
type Config struct {
	Formats      parsers.Descriptions `yaml:"formats"`
	Labels       Labels               `yaml:"labels"`
	Rules        []Rule               `yaml:"rules"`
	Detection    []Policy             `yaml:"detection"`
	Repositories []Repository         `yaml:"repositories"`
	Alerts       Alerts               `yaml:"alerts"`
	Notify       []Destination        `yaml:"notify"`
	Tail         Tail                 `yaml:"tail"`
	Sinks        []Sink               `yaml:"sinks"`
	Sending      Sending              `yaml:"sending"`
	Retention    Retention            `yaml:"retention"`
	Limits       Limits               `yaml:"limits"`

	// reloaded holds the policies that have replaced Detection, if any.
	reloaded *atomic.Pointer[[]Policy]
}

// Labels configures where the labels of a run come from.
type Labels struct {
	PathPatterns []string `yaml:"path_patterns"`
	Defaults     Defaults `yaml:"defaults"`
}

// Defaults are the labels of a run that gets none from elsewhere.
type Defaults struct {
	Suite     string `yaml:"suite"`
	Branch    string `yaml:"branch"`
	Toolchain string `yaml:"toolchain"`
	Machine   string `yaml:"machine"`
}

// DefaultBranch returns the branch of a run that names none.
func (c *Config) DefaultBranch() string {
	return cmp.Or(c.Labels.Defaults.Branch, result.DefaultBranch)
}

// Alerts configures alerting.
type Alerts struct {
	// MaxAge is how long ago something may have happened and still raise an alert.
	MaxAge Duration `yaml:"max_age"`
}

// Tail configures the watching of the drop folder.
type Tail struct {
	// Ignore has glob patterns of the paths to skip, relative to the drop folder.
	Ignore            []string `yaml:"ignore"`
	RescanInterval    Duration `yaml:"rescan_interval"`
	IncompleteTimeout Duration `yaml:"incomplete_timeout"`
}

// Retention says how long runs and profiles are kept after they arrive, where 0 means forever. Runs of any
// other kind are kept forever.
type Retention struct {
	PullRequests Duration `yaml:"pull_requests"`
	Profiles     Duration `yaml:"profiles"`
}

// Limits bound what one file or one query may cost.
type Limits struct {
	FileLimits     `yaml:",inline"`
	QueryLimits    `yaml:",inline"`
	RequestTimeout Duration `yaml:"request_timeout"`
}

// Default returns the settings of a daemon with no configuration file.
func Default() Config {
	return Config{
		reloaded: new(atomic.Pointer[[]Policy]),
		Alerts:   Alerts{MaxAge: Duration{14 * 24 * time.Hour}},
		Tail:     Tail{RescanInterval: Duration{30 * time.Second}, IncompleteTimeout: Duration{30 * time.Second}},
		Sending: Sending{
			QuietPeriod: Duration{5 * time.Second}, VerifyAfter: Duration{30 * time.Second}, AuditInterval: Duration{10 * time.Minute},
			StateInterval: Duration{30 * time.Second}, BatchSamples: 2000,
		},
		Retention: Retention{PullRequests: Duration{30 * 24 * time.Hour}, Profiles: Duration{30 * 24 * time.Hour}},
		Limits:    Limits{defaultFileLimits(), defaultQueryLimits(), Duration{5 * time.Minute}},
	}
}

// quotedValue matches the places where the YAML decoder's errors quote a value.
// They are removed, since the value may be a misplaced secret.
var quotedValue = regexp.MustCompile("(?s)(!!\\w+) `.{0,10}`|(unknown anchor) '.*'")

// Load returns the defaults, overridden by the file at path unless path is empty.
// Relative paths in the file are relative to its folder.
func Load(path string) (Config, error) {
	c := Default()
	if path == "" {
		return c, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return c, err
	}
	defer f.Close()
	decoder := yaml.NewDecoder(f)
	decoder.KnownFields(true)
	if err := decoder.Decode(&c); err != nil && !errors.Is(err, io.EOF) {
		return c, fmt.Errorf("%s: %s", path, quotedValue.ReplaceAllString(err.Error(), "$1$2"))
	}
	for i := range c.Sinks {
		c.Sinks[i].HTTP.setDirectory(filepath.Dir(path))
	}
	for i, r := range c.Repositories {
		c.Repositories[i].Path = httpconfig.JoinDir(filepath.Dir(path), r.Path)
	}
	for i, d := range c.Notify {
		c.Notify[i].URLFile = httpconfig.JoinDir(filepath.Dir(path), d.URLFile)
	}
	if err := c.validate(); err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func (c *Config) validate() error {
	for _, pattern := range c.Tail.Ignore {
		if !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("tail.ignore: %q is not a valid pattern", pattern)
		}
	}
	for i, rule := range c.Rules {
		if err := rule.validate(); err != nil {
			return fmt.Errorf("rule %d: %w", i+1, err)
		}
	}
	for i, policy := range c.Detection {
		if err := policy.validate(); err != nil {
			return fmt.Errorf("detection entry %d: %w", i+1, err)
		}
	}
	for i, repository := range c.Repositories {
		if err := repository.validate(); err != nil {
			return fmt.Errorf("repository %d: %w", i+1, err)
		}
	}
	for i := range c.Sinks {
		if err := c.Sinks[i].validate(); err != nil {
			return fmt.Errorf("sink %d: %w", i+1, err)
		}
	}
	for i := range c.Notify {
		if err := c.Notify[i].validate(c.Notify[:i], c.AlertLabelNames()); err != nil {
			return fmt.Errorf("notify entry %d: %w", i+1, err)
		}
	}
	return errors.Join(
		positive("alerts.max_age", c.Alerts.MaxAge.Duration),
		positive("tail.rescan_interval", c.Tail.RescanInterval.Duration),
		positive("tail.incomplete_timeout", c.Tail.IncompleteTimeout.Duration),
		positive("sending.quiet_period", c.Sending.QuietPeriod.Duration),
		positive("sending.verify_after", c.Sending.VerifyAfter.Duration),
		positive("sending.audit_interval", c.Sending.AuditInterval.Duration),
		positive("sending.state_interval", c.Sending.StateInterval.Duration),
		positive("sending.batch_samples", c.Sending.BatchSamples),
		c.Limits.FileLimits.validate(),
		c.Limits.QueryLimits.validate(),
		positive("limits.request_timeout", c.Limits.RequestTimeout.Duration),
	)
}

func positive[T ~int | ~int64](key string, value T) error {
	if value <= 0 {
		return fmt.Errorf("%s is %v, and must be more than 0", key, value)
	}
	return nil
}
