package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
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

	// Name is what messages wait under, once [Config.Destinations] has completed it. It never follows
	// from the URL, which is secret and may need correcting, nor from an entry's place in the list.
	Name string `yaml:"name"`
	// FromFlag reports that --webhook gave it.
	FromFlag bool `yaml:"-"`
}

// Destinations returns one for each webhook and each entry of notify, with their names.
func (c *Config) Destinations(webhooks []*url.URL) []Destination {
	var all []Destination
	for i, u := range webhooks {
		name := "webhook"
		if i > 0 {
			name = fmt.Sprint(name, " ", i+1)
		}
		all = append(all, Destination{URL: URL{u}, Format: FormatJSON, Name: name, FromFlag: true})
	}
	for _, d := range c.Notify {
		d.Name, d.Format = d.queueName(), cmp.Or(d.Format, FormatJSON)
		all = append(all, d)
	}
	return all
}

// queueName returns an entry's full name, which follows from its match unless it is given one.
func (d *Destination) queueName() string {
	if d.Name != "" {
		return "notify " + d.Name
	}
	name := "notify"
	for _, label := range slices.Sorted(maps.Keys(d.Match)) {
		name += fmt.Sprintf(" %s=%s", label, d.Match[label])
	}
	return name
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

// destinationName admits no URL, since names are stored and shown.
var destinationName = regexp.MustCompile(`^[\pL\pN_.-]{0,64}$`)

func (d *Destination) validate(earlier []Destination, alertLabels []string) error {
	twin := slices.IndexFunc(earlier, func(other Destination) bool { return other.queueName() == d.queueName() })
	formats := []string{FormatJSON, FormatSlack, FormatTeams, FormatDiscord, FormatAlertmanager}
	switch {
	case d.Format != "" && !slices.Contains(formats, d.Format):
		return fmt.Errorf("format must be one of %s", strings.Join(formats, ", "))
	case (d.URL.Value == nil) == (d.URLFile == ""):
		return errors.New("give either url or url_file")
	case !destinationName.MatchString(d.Name):
		return errors.New("name must be at most 64 letters, digits, dots, dashes and underscores")
	case twin >= 0 && d.Name != "":
		return fmt.Errorf("entry %d has the same name", twin+1)
	case twin >= 0:
		return fmt.Errorf("it has the same match as entry %d: give it a name, so that each keeps its own messages", twin+1)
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
