package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

func TestErrorsNameTheirPlaceAndNoSecret(t *testing.T) {
	const sink = "sinks:\n- kind: prometheus\n  url: http://localhost\n"
	for text, want := range map[string]string{
		"tail: {}\nlimit: {}\n":                                            "line 2: field limit not found",
		sink + "  allow_delete: true\n":                                    "line 4: field allow_delete not found",
		sink + "  authorization: hunter2\n":                                "line 4: cannot unmarshal !!str into",
		sink + "  basic_auth: {password: *hunter2}":                        "unknown anchor",
		"sinks: [{url: 'me:hunter2@host'}]":                                "expected a URL",
		sink + "  extra_labels: {suite: a}\n":                              `sink 1: extra_labels: "suite"`,
		sink + "  push_state: true\n":                                      "sink 1: push_state needs the kind victoriametrics",
		"notify: [{url: 'http://a'}, {url: 'http://b'}]":                   "notify entry 2: it has the same match as entry 1",
		"notify: [{name: 'http://a/hunter2', url: 'http://a'}]":            "name must be",
		"notify: [{name: a, url: 'http://a'}, {name: a, url: 'http://b'}]": "entry 1 has the same name",
		"notify: [{format: slack}]":                                        "notify entry 1: give either url or url_file",
		"notify: [{url: 'http://a/hunter2', url_file: a}]":                 "give either url or url_file",
		"notify: [{url: 'http://a/hunter2', format: irc}]":                 "format must be one of json, slack",
		"notify: [{url: 'http://a', match: {workload: a}}]":                `no alert has the label "workload"`,
		"notify: [{url_file: 'http://a/hunter2'}]":                         "cannot read url_file",
		"notify: [{url_file: benchtail.yml}] # hunter2":                    "url_file: expected a URL",
	} {
		path := filepath.Join(t.TempDir(), "benchtail.yml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestPathsCountFromTheFile(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	path := filepath.Join(dir, "benchtail.yml")
	text := "sinks: [{kind: prometheus, url: 'http://localhost', tls_config: {ca_file: ca.pem}}]\n" +
		"repositories: [{path: clone}, {path: '" + elsewhere + "'}, {compare_url: '{base}{commit}'}]\n"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	got := []string{c.Sinks[0].HTTP.TLS.CAFile, c.Repositories[0].Path, c.Repositories[1].Path, c.Repositories[2].Path}
	if want := []string{filepath.Join(dir, "ca.pem"), filepath.Join(dir, "clone"), elsewhere, ""}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDurationsAreReadAsPrometheusAndGoWriteThem(t *testing.T) {
	for text, want := range map[string]time.Duration{"30d": 720 * time.Hour, "1w2d": 216 * time.Hour, "1.5h": 90 * time.Minute, "250ms": time.Second / 4, "0": 0} {
		var got Duration
		if err := yaml.Unmarshal([]byte(text), &got); err != nil || got.Duration != want {
			t.Errorf("%s: got %v and the error %v", text, got, err)
		}
	}
}
