package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/benchtail/benchtail/dashboards"
	"github.com/benchtail/benchtail/exporter/internal/config"
)

// installationFlags are the flags that generate and provision share.
type installationFlags struct {
	Datasource string `placeholder:"UID" help:"The data source that dashboards open on and Grafana-managed rules ask."`
	Folder     string `placeholder:"TITLE" help:"The folder in Grafana (default: Benchmarks)."`
	CommitURL  string `placeholder:"URL" help:"Link commits to this URL, with {commit} in place of the hash."`
	Config     string `placeholder:"FILE" help:"The daemon's YAML file. The rules keep its alert_labels, besides owner and team."`
}

func (f *installationFlags) files() ([]dashboards.File, error) {
	settings, err := config.Load(f.Config)
	if err != nil {
		return nil, err
	}
	return dashboards.Files(dashboards.Options{
		DatasourceUID: f.Datasource, Folder: f.Folder, CommitURL: f.CommitURL, AlertLabels: settings.AlertLabelNames(),
	})
}

type generateCmd struct {
	Out          string            `required:"" placeholder:"DIR" help:"The folder to write into."`
	Installation installationFlags `embed:""`
}

func (*generateCmd) Help() string {
	return "Example:\n\n\tbenchtail generate --out deploy --commit-url 'https://example.com/org/repo/commit/{commit}'"
}

func (cmd *generateCmd) Run(c console) error {
	files, err := cmd.Installation.files()
	if err != nil {
		return err
	}
	for _, f := range files {
		// Make the files readable by all: Grafana and Prometheus run as other users.
		name := filepath.Join(cmd.Out, f.Path)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, f.Data, 0o644); err != nil {
			return err
		}
		fmt.Fprintln(c.out, name)
	}
	return nil
}
