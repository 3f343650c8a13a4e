package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ingest"
	"github.com/benchtail/benchtail/exporter/internal/labeling"
	"github.com/benchtail/benchtail/exporter/internal/tail"
	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

type parseCmd struct {
	Paths  []string `arg:"" name:"path" help:"Result files, or folders, each of which is read as a drop folder would be."`
	Format string   `placeholder:"NAME" help:"One of ${formats} (default: told by content)."`
	Output string   `short:"o" enum:"table,json,lp" default:"table" help:"One of ${enum}."`
	Config string   `placeholder:"FILE" help:"The daemon's YAML file, for its path patterns and defaults."`
}

func (*parseCmd) Help() string { return "Example:\n\n\tbenchtail parse results.json --output json" }

func (cmd *parseCmd) Validate() error {
	if cmd.Format != "" && !slices.Contains(parsers.Formats(), cmd.Format) {
		return fmt.Errorf("--format must be one of %s", strings.Join(parsers.Formats(), ", "))
	}
	return nil
}

func (cmd *parseCmd) Run(c console) error {
	settings, err := config.Load(cmd.Config)
	if err != nil {
		return err
	}
	reader, err := ingest.NewReader(settings, cmd.Format)
	if err != nil {
		return err
	}
	show := map[string]func(io.Writer, string, *ingest.Parsed) error{"table": showTable, "json": showJSON, "lp": showLineProtocol}[cmd.Output]

	var failure error
	for _, root := range cmd.Paths {
		err := walkResults(root, func(file, dropPath string) error {
			parsed, err := readFile(reader, file, dropPath)
			switch {
			case errors.Is(err, parsers.ErrCompanion):
				if file == root {
					fmt.Fprintf(c.err, "%s: passed over: it describes or repeats other result files\n", file)
				}
				return nil
			case err != nil:
				fmt.Fprintln(c.err, printable(err.Error()))
				failure = errReported
				return nil
			}
			for _, warning := range parsed.Warnings {
				fmt.Fprintf(c.err, "%s: warning: %s\n", printable(file), printable(warning))
			}
			return show(c.out, file, parsed)
		})
		if err != nil {
			fmt.Fprintln(c.err, err)
			failure = errReported
		}
	}
	return failure
}

// walkResults visits a file, or those files of a folder that the daemon would
// read, with the path that each would have below the drop folder.
func walkResults(root string, visit func(file, dropPath string) error) error {
	info, err := os.Stat(root)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return visit(root, filepath.Base(root))
	}
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case tail.Ignored(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case tail.Ignored(entry.Name()) || entry.IsDir():
			return nil
		}
		return visit(filepath.Join(root, name), name)
	})
}

// readFile reads from the root of the file system, since sidecars may be in any
// folder above, but names files in errors as the user would.
func readFile(reader *ingest.Reader, file, dropPath string) (*ingest.Parsed, error) {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return nil, err
	}
	root := filepath.VolumeName(absolute) + string(filepath.Separator)
	name := filepath.ToSlash(strings.TrimPrefix(absolute, root))
	asTyped := func(other string) string {
		relative, err := filepath.Rel(filepath.Dir(name), other)
		if err != nil {
			return root + other
		}
		return filepath.Join(filepath.Dir(file), relative)
	}

	parsed, err := reader.Read(os.DirFS(root), name, dropPath, time.Now())
	if placed, ok := errors.AsType[*result.Error](err); ok {
		placed.File = asTyped(placed.File)
	}
	if err != nil {
		return nil, err
	}
	for _, origins := range parsed.Origins {
		for i, origin := range origins {
			if path.Base(origin.Source) == labeling.SidecarName {
				origins[i].Source = asTyped(origin.Source)
			}
		}
	}
	return parsed, nil
}
