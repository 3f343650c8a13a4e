package config

import (
	"errors"
	"slices"
	"strings"
)

// A Repository is the git repository of the suites that it matches.
type Repository struct {
	Suite Pattern `yaml:"suite"`
	// Path is a clone on this machine. If Fetch is set, the daemon keeps it up to date.
	Path  string `yaml:"path"`
	Fetch bool   `yaml:"fetch"`
	// CompareURL is the link to a commit range, with the placeholders {base} and {commit}.
	CompareURL string `yaml:"compare_url"`
}

func (r *Repository) validate() error {
	switch {
	case r.Path == "" && (r.CompareURL == "" || r.Fetch):
		return errors.New("it needs a path")
	case r.CompareURL != "" && (!strings.Contains(r.CompareURL, "{base}") || !strings.Contains(r.CompareURL, "{commit}")):
		return errors.New("compare_url must contain {base} and {commit}")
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
