package dashboards

import (
	"cmp"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// DefaultFolder is the title of the Grafana folder, unless [Options] give another.
const DefaultFolder = "Benchmarks"

func (o Options) folder() string { return cmp.Or(o.Folder, DefaultFolder) }

// These types are the provisioning file that tells Grafana to load the dashboards.
type (
	grafanaProviders struct {
		APIVersion int               `yaml:"apiVersion"`
		Providers  []grafanaProvider `yaml:"providers"`
	}
	grafanaProvider struct {
		Name    string `yaml:"name"`
		Type    string `yaml:"type"`
		Folder  string `yaml:"folder"`
		Options struct {
			Path string `yaml:"path"`
		} `yaml:"options"`
	}
)

func dashboardProvider(folder string) grafanaProviders {
	p := grafanaProvider{Name: "benchtail", Type: "file", Folder: folder}
	p.Options.Path = "/etc/grafana/dashboards"
	return grafanaProviders{APIVersion: 1, Providers: []grafanaProvider{p}}
}

// openOn chooses the data source that a dashboard starts with.
func openOn(d *dashboard.Dashboard, uid string) {
	for i, v := range d.Templating.List {
		if v.Type == dashboard.VariableTypeDatasource {
			d.Templating.List[i].Current = new(option(uid, uid))
		}
	}
}
