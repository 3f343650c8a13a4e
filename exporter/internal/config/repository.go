package config

import (
	"errors"
	"slices"
	"strings"
)

// A Repository is the source of the suites that it matches.
type Repository struct {
	Suite Pattern `yaml:"suite"`
	// Path is a clone on this machine, and Fetch has the daemon keep it current.
	Path  string `yaml:"path"`
	Fetch bool   `yaml:"fetch"`
	// CompareURL holds {base} and {commit}.
	CompareURL string `yaml:"compare_url"`
}

func (r *Repository) validate() error {
	switch {
	case r.Path == "" && (r.CompareURL == "" || r.Fetch):
		return errors.New("it needs a path")
	case r.CompareURL != "" && (!strings.Contains(r.CompareURL, "{base}") || !strings.Contains(r.CompareURL, "{commit}")):
		return errors.New("compare_url must hold {base} and {commit}")
	}
	return nil
}

// RepositoryOf returns the first repository that matches a suite, or the zero one.
func (c *Config) RepositoryOf(suite string) Repository {
	if i := slices.IndexFunc(c.Repositories, func(r Repository) bool { return r.Suite.Matches(suite) }); i >= 0 {
		return c.Repositories[i]
	}
	return Repository{}
}
