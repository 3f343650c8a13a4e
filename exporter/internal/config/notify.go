package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/series"
)

// The formats of a [Destination].
const (
	FormatJSON         = "json"
	FormatSlack        = "slack"
	FormatTeams        = "teams"
	FormatDiscord      = "discord"
	FormatAlertmanager = "alertmanager"
)

// A Destination is where the daemon sends the alerts that match.
type Destination struct {
	Match   map[string]Pattern `yaml:"match"`
	URL     URL                `yaml:"url"`
	URLFile string             `yaml:"url_file"`
	Format  string             `yaml:"format"`

	// Name is what messages wait under. It follows from Match alone, so that it holds no
	// secret, and so that they still find it once a wrong URL or format is corrected.
	Name string `yaml:"-"`
	// FromFlag reports that --webhook gave it.
	FromFlag bool `yaml:"-"`
}

// Destinations returns one for each webhook and each entry of notify, with their names.
func (c *Config) Destinations(webhooks []*url.URL) []Destination {
	var all []Destination
	for _, u := range webhooks {
		all = append(all, Destination{URL: URL{u}, Name: "webhook", FromFlag: true})
	}
	for _, d := range c.Notify {
		d.Name = "notify"
		for _, label := range slices.Sorted(maps.Keys(d.Match)) {
			d.Name += fmt.Sprintf(" %s=%s", label, d.Match[label])
		}
		all = append(all, d)
	}
	taken := map[string]bool{}
	for i, d := range all {
		for n := 2; taken[d.Name]; n++ {
			d.Name = fmt.Sprint(all[i].Name, " ", n)
		}
		d.Format = cmp.Or(d.Format, FormatJSON)
		all[i], taken[d.Name] = d, true
	}
	return all
}

// Matches reports whether d gets an alert with these labels. One that it lacks counts as empty.
func (d *Destination) Matches(labels map[string]string) bool {
	for name, pattern := range d.Match {
		if !pattern.Matches(labels[name]) {
			return false
		}
	}
	return true
}

// Address returns the URL. A file is read each time, so that a new secret needs no reload.
func (d *Destination) Address() (*url.URL, error) {
	if d.URLFile == "" {
		return d.URL.Value, nil
	}
	text, err := os.ReadFile(d.URLFile)
	if err != nil {
		// The path is left out, since it may be a misplaced URL.
		return nil, fmt.Errorf("cannot read url_file: %w", errors.Unwrap(err))
	}
	var u URL
	if err := u.UnmarshalText([]byte(strings.TrimSpace(string(text)))); err != nil {
		return nil, fmt.Errorf("url_file: %w", err)
	}
	return u.Value, nil
}

func (d *Destination) validate(alertLabels []string) error {
	formats := []string{FormatJSON, FormatSlack, FormatTeams, FormatDiscord, FormatAlertmanager}
	switch {
	case d.Format != "" && !slices.Contains(formats, d.Format):
		return fmt.Errorf("format must be one of %s", strings.Join(formats, ", "))
	case (d.URL.Value == nil) == (d.URLFile == ""):
		return errors.New("give either url or url_file")
	}
	// The shipped rules keep owner and team, so those are labels even before an entry sets them.
	known := []string{"alertname", "severity", series.Suite, series.IncidentID, series.Machine, series.Subject, series.Check, "owner", "team"}
	for name := range d.Match {
		if !slices.Contains(known, name) && !slices.Contains(alertLabels, name) {
			return fmt.Errorf("match: no alert has the label %q: use one of %s, or set it with alert_labels", name, strings.Join(known, ", "))
		}
	}
	_, err := d.Address()
	return err
}
