// Package dashboards generates benchtail's Grafana dashboards and Prometheus
// alert rules. They work alike on benchtail's own query API, on Prometheus and
// on VictoriaMetrics.
package dashboards

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const commitPlaceholder = "{commit}"

// Options adapt the files to an installation. The zero value gives the files
// that benchtail ships.
type Options struct {
	// CommitURL is the address of a commit's page, with "{commit}" in place of
	// the hash. If it is empty, nothing links to the repository.
	CommitURL string
}

func (o Options) validate() error {
	if o.CommitURL == "" {
		return nil
	}
	u, err := url.Parse(o.CommitURL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || !strings.Contains(o.CommitURL, commitPlaceholder) {
		return fmt.Errorf("commit URL %q: want one like https://example.org/repo/commit/%s", o.CommitURL, commitPlaceholder)
	}
	return nil
}

// A File is one generated file.
type File struct {
	// Path is slash-separated, and relative to the deployment's folder.
	Path string
	Data []byte
}

// Files returns every dashboard and the alert rules. Equal options give equal
// bytes.
func Files(o Options) ([]File, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	var files []File
	for _, build := range []func(Options) *dashboard.DashboardBuilder{workloadDashboard} {
		file, err := dashboardFile(build(o))
		if err != nil {
			return nil, fmt.Errorf("generate dashboard: %w", err)
		}
		files = append(files, file)
	}
	rules, err := rulesFile()
	if err != nil {
		return nil, fmt.Errorf("generate rules: %w", err)
	}
	return append(files, rules), nil
}

// newDashboard starts a dashboard with what all of them share.
func newDashboard(uid, title string) *dashboard.DashboardBuilder {
	return dashboard.NewDashboardBuilder(title).
		Uid(uid).
		Tags([]string{"benchtail"}).
		Time("now-1y", "now").
		Tooltip(dashboard.DashboardCursorSyncCrosshair).
		WithVariable(datasourceVariable())
}

func dashboardFile(b *dashboard.DashboardBuilder) (File, error) {
	d, err := b.Build()
	if err != nil {
		return File{}, err
	}
	for i, p := range d.Panels {
		p.Panel.Id = new(uint32(i + 1))
	}
	// A link must not carry a value that the user can neither see nor change.
	for i, v := range d.Templating.List {
		if v.Hide != nil && *v.Hide == dashboard.VariableHideHideVariable {
			d.Templating.List[i].SkipUrlSync = new(true)
		}
	}
	// The builder can only tuck an annotation's switch away in a menu.
	for i := range d.Annotations.List {
		d.Annotations.List[i].Placement = nil
	}

	data, err := json.MarshalIndent(d, "", "  ")
	if err != nil {
		return File{}, err
	}
	return File{Path: "grafana/dashboards/" + *d.Uid + ".json", Data: append(data, '\n')}, nil
}
