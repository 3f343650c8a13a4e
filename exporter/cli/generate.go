package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/benchtail/benchtail/dashboards"
)

type generateCmd struct {
	Out       string `required:"" placeholder:"DIR" help:"The folder to write into."`
	CommitURL string `placeholder:"URL" help:"Link commits to this URL, with {commit} in place of the hash."`
}

func (*generateCmd) Help() string {
	return "Example:\n\n\tbenchtail generate --out deploy --commit-url 'https://example.com/org/repo/commit/{commit}'"
}

func (cmd *generateCmd) Run(c console) error {
	files, err := dashboards.Files(dashboards.Options{CommitURL: cmd.CommitURL})
	if err != nil {
		return err
	}
	for _, f := range files {
		// Grafana and Prometheus read these as other users.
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
