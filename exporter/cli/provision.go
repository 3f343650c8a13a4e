package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"

	"github.com/benchtail/benchtail/dashboards"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/setup/grafana"
)

type provisionCmd struct {
	GrafanaURL   config.URL        `required:"" env:"GRAFANA_URL" placeholder:"URL" help:"Grafana's address."`
	TokenFile    string            `placeholder:"FILE" help:"A file with a service account's token (default: the variable GRAFANA_TOKEN)."`
	Installation installationFlags `embed:""`
	FolderUID    string            `name:"folder-uid" placeholder:"UID" help:"Use the folder with this UID, which may be inside another. If there is none, create it with the title of --folder."`
	NoRules      bool              `help:"Upload no alert rules, as when Prometheus or vmalert evaluates them."`
	DryRun       bool              `help:"Read from Grafana and say what would be uploaded, but change nothing."`
}

func (*provisionCmd) Help() string {
	return "Example:\n\n\tbenchtail provision --grafana-url https://grafana.example.com --token-file token --datasource mimir"
}

var grafanaUID = regexp.MustCompile(`^[\w-]{0,40}$`)

// Validate is called by kong.
func (cmd *provisionCmd) Validate() error {
	if !grafanaUID.MatchString(cmd.FolderUID) {
		return errors.New("--folder-uid takes up to 40 letters, digits, - and _: the part of the folder's address after /f/")
	}
	if cmd.Installation.Datasource == "" && !cmd.NoRules {
		return errors.New("the alert rules need --datasource UID; or leave them out with --no-rules")
	}
	return nil
}

func (cmd *provisionCmd) Run(ctx context.Context, c console) error {
	token, err := cmd.token()
	if err != nil {
		return err
	}
	files, err := cmd.Installation.files()
	if err != nil {
		return err
	}
	upload := grafana.Upload{
		Server: cmd.GrafanaURL.Value, Token: token,
		Folder: cmp.Or(cmd.Installation.Folder, dashboards.DefaultFolder), DatasourceUID: cmd.Installation.Datasource,
		FolderUID: cmd.FolderUID, NoRules: cmd.NoRules, DryRun: cmd.DryRun, Progress: c.out,
	}
	return upload.Run(ctx, files)
}

// token returns the token for Grafana. It never falls back on the daemon's token,
// which must not be sent to Grafana.
func (cmd *provisionCmd) token() (string, error) {
	token, err := readToken(cmd.TokenFile, "GRAFANA_TOKEN")
	if token == "" && err == nil {
		return "", errors.New("no service account token: set GRAFANA_TOKEN, or use --token-file")
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		// Leave out the file name: the user may have passed the token itself by mistake.
		return "", fmt.Errorf("read --token-file: %w", failure.Err)
	}
	return token, err
}
