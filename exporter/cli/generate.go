package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/benchtail/benchtail/dashboards"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/setup/grafana"
	"github.com/benchtail/benchtail/exporter/internal/setup/kubernetes"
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
	For          string            `enum:"files,import,kubernetes" default:"files" placeholder:"KIND" help:"What to write: files for Grafana and Prometheus to load (the default), import for Grafana's import page, or kubernetes for a kustomization."`
	Image        string            `placeholder:"NAME" help:"For kubernetes: the daemon's image."`
	Namespace    string            `placeholder:"NAME" help:"For kubernetes: the namespace (default: monitoring)."`
	Installation installationFlags `embed:""`
}

// Validate is called by kong.
func (cmd *generateCmd) Validate() error {
	switch {
	case cmd.For != "kubernetes" && cmd.Image+cmd.Namespace != "":
		return errors.New("--image and --namespace need --for kubernetes")
	case cmd.For == "kubernetes" && cmd.Image == "":
		return errors.New("--for kubernetes needs --image: build one from deploy/Dockerfile, and push it to your registry")
	case cmd.For == "import" && cmd.Installation.Datasource+cmd.Installation.Folder != "":
		return errors.New("--for import takes no --datasource or --folder: the import page asks for them")
	}
	return nil
}

func (cmd *generateCmd) files() ([]dashboards.File, error) {
	switch cmd.For {
	case "import":
		return importFiles(cmd.Installation)
	case "kubernetes":
		return cmd.kubernetesFiles(cmd.Installation)
	}
	return cmd.Installation.files()
}

func importFiles(f installationFlags) ([]dashboards.File, error) {
	f.Datasource = grafana.ImportDatasource
	files, err := f.files()
	if err != nil {
		return nil, err
	}
	return grafana.ForImport(files)
}

func (cmd *generateCmd) kubernetesFiles(f installationFlags) ([]dashboards.File, error) {
	o := kubernetes.Options{
		Namespace: cmp.Or(cmd.Namespace, "monitoring"), Image: cmd.Image, Folder: cmp.Or(f.Folder, dashboards.DefaultFolder),
		Settings: []byte("# No settings. \"benchtail generate --config FILE\" copies a file here.\n"), AddDatasource: f.Datasource == "",
	}
	// A cluster's Prometheus only scrapes, and so has no history to draw.
	f.Datasource = cmp.Or(f.Datasource, kubernetes.OwnDatasource)
	files, err := f.files()
	if err == nil && f.Config != "" {
		o.Settings, err = os.ReadFile(f.Config)
	}
	if err != nil {
		return nil, err
	}
	return kubernetes.Files(files, o)
}

func (*generateCmd) Help() string {
	return "Example:\n\n\tbenchtail generate --out deploy --commit-url 'https://example.com/org/repo/commit/{commit}'"
}

func (cmd *generateCmd) Run(c console) error {
	files, err := cmd.files()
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
