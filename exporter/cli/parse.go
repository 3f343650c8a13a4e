package cli

import (
	"io"
	"path"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
)

type parseCmd struct {
	Paths  []string `arg:"" name:"path" help:"Result files, archives or folders; - is standard input."`
	Format string   `placeholder:"NAME" help:"One of ${formats}, or one from --config (default: detected from the content)."`
	Output string   `short:"o" enum:"table,json,lp" default:"table" help:"One of ${enum}."`
	Drops  string   `placeholder:"DIR" help:"The drop folder that the paths are in (default: each folder is read as one)."`
	Config string   `placeholder:"FILE" help:"The daemon's YAML file, for its formats, labels, rules and limits."`
}

func (*parseCmd) Help() string { return "Example:\n\n\tbenchtail parse results.json --output json" }

func (cmd *parseCmd) Validate() error { return checkFormat(cmd.Format, cmd.Config) }

func (cmd *parseCmd) Run(c console) error {
	files, err := newFileReader(c, cmd.Config, cmd.Format)
	if err != nil {
		return err
	}
	files.drops = cmd.Drops
	show := map[string]func(io.Writer, string, *ingest.Parsed) error{"table": showTable, "json": showJSON, "lp": showLineProtocol}[cmd.Output]
	err = files.read(cmd.Paths, func(f *resultFile) error {
		for _, parsed := range f.contents {
			for _, origins := range parsed.Origins {
				for i, origin := range origins {
					if path.Base(origin.Source) == labeling.SidecarName {
						origins[i].Source = f.displayName(origin.Source)
					}
				}
			}
			if err := show(c.out, f.displayName(parsed.Name), parsed); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && files.failed {
		return errReported
	}
	return err
}
