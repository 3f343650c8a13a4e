package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/internal/judge/gather"
	"github.com/benchtail/benchtail/exporter/internal/profiles"
	"github.com/benchtail/benchtail/exporter/internal/runner/ci"
	"github.com/benchtail/benchtail/parsers/result"
)

// A comparer compares the sides named on a command line. It reads files once, but
// asks the daemon anew for each comparison, because results may still be arriving.
type comparer struct {
	client api.Client
	suite  string
	names  []string
	// files holds the sides that were read from files, by their index in names.
	files                      map[int]compare.Side
	asksDaemon, acrossMachines bool
	// head holds the labels of the first head as name=value, if that head was read
	// from files.
	head []string
	// profiles holds those that were read from files, by name.
	profiles     map[string]*profiles.Profile
	profileLimit profiles.Limit
}

// isPath reports whether a side names a local file or folder. Anything that looks
// like a path counts even if it does not exist, so that a mistyped path is
// reported and not sent to the daemon.
func isPath(side string) bool {
	_, err := os.Stat(side)
	return err == nil || side == "-" || filepath.IsAbs(side) || strings.HasPrefix(side, ".")
}

func (cmd *compareCmd) prepare(ctx context.Context, c console) (comparer, error) {
	client, err := cmd.client()
	reader, readerErr := newFileReader(c, cmd.Config, cmd.Format)
	if err := cmp.Or(err, readerErr); err != nil {
		return comparer{}, err
	}
	l := comparer{
		client: client, suite: cmd.Suite, acrossMachines: cmd.AcrossMachines,
		names: append([]string{cmd.Base}, cmd.Heads...), files: map[int]compare.Side{},
		profiles: map[string]*profiles.Profile{}, profileLimit: profiles.Limit{MiB: reader.settings.Limits.ProfileMiB},
	}
	reader.lenient, reader.quiet = true, true
	if cmd.Config == "" && slices.ContainsFunc(l.names, isPath) && slices.ContainsFunc(l.names, func(name string) bool { return !isPath(name) }) {
		if err := reader.askForFormats(ctx, cmd.clientFlags); err != nil {
			return l, err
		}
	}
	for i, name := range l.names {
		if !isPath(name) {
			l.asksDaemon = true
			continue
		}
		var files []gather.File
		var found []localProfile
		reader.skipped = nil
		reader.onProfile = func(f *resultFile, parsed *ingest.Parsed) {
			found = append(found, localProfile{parsed.Profile.Profile, f.displayName(parsed.Name), parsed.Name})
		}
		err := reader.read([]string{name}, func(f *resultFile) error {
			for _, parsed := range f.contents {
				files = append(files, gather.File{Name: f.displayName(parsed.Name), Path: parsed.Name, File: parsed.File})
			}
			return ctx.Err()
		})
		if err == nil && len(files) > 0 {
			err = reader.readNamedAfter(name)
		}
		switch {
		case err != nil:
			return l, err
		case reader.failed:
			return l, errReported
		case len(files)+len(found) == 0:
			return l, fmt.Errorf("found no results in %s", name)
		}
		side := gather.Files(name, files, &reader.settings)
		side.Skipped = reader.skipped
		for _, p := range found {
			if p.belongsTo(side, files) {
				side.Profiles, l.profiles[p.name] = append(side.Profiles, compare.Profile{Name: p.name}), p.Profile
			}
		}
		if l.files[i] = side; i == 1 && l.asksDaemon && len(files) > 0 {
			labels, err := labelsOfHead(ctx, files[0].Runs[0].Labels)
			if err != nil {
				return l, err
			}
			for name, value := range labeling.All(labels) {
				l.head = append(l.head, name+"="+value)
			}
			if len(side.Machines) <= 1 {
				renameMachine(side, labels.Machine)
			}
		}
	}
	return l, nil
}

// labelsOfHead returns the labels of a head that was read from files. The daemon
// needs them to choose a matching base.
func labelsOfHead(ctx context.Context, own result.Labels) (result.Labels, error) {
	if own.MergeBase == "" {
		found, err := ci.Find(ctx, os.Getenv, ".", "")
		if err != nil {
			return own, err
		}
		if found.MergeBase != "" {
			found.Suite, found.Machine = own.Suite, cmp.Or(found.Machine, own.Machine)
			own = found.Labels
		}
	}
	return own, nil
}

// isCPUModel tells a model, which has several words, from a host or a label.
func isCPUModel(machine string) bool { return strings.Contains(machine, " ") }

// renameMachine sets the name by which the runs of files are matched with those of the daemon.
func renameMachine(side compare.Side, to string) {
	for _, s := range side.Series {
		for i := range s.Runs {
			s.Runs[i].Machine = to
		}
	}
}

func (l comparer) compare(ctx context.Context) (*compare.Report, error) {
	if len(l.files) == 0 {
		report, err := l.client.Compare(ctx, l.suite, l.names[0], l.names[1:])
		return report, explainLookup(err, l.names...)
	}
	sides := make([]compare.Side, len(l.names))
	for i, name := range l.names {
		var (
			isFiles bool
			head    []string
			err     error
		)
		if sides[i], isFiles = l.files[i]; isFiles {
			continue
		}
		if i == 0 {
			head = l.head
		}
		if sides[i], err = l.client.Side(ctx, l.suite, name, head); err != nil {
			return nil, explainLookup(err, name)
		}
	}
	for i := range sides {
		_, isFiles := l.files[i]
		// Files mostly name a CPU model. A name that someone gave to push does not say if that is another machine.
		if isFiles && len(sides[i].Machines) == 1 && slices.ContainsFunc(sides, func(other compare.Side) bool {
			return len(other.RunIDs) > 0 && len(other.Machines) > 0 && isCPUModel(other.Machines[0]) != isCPUModel(sides[i].Machines[0])
		}) {
			renameMachine(sides[i], "")
		}
		// Files cannot be asked for by machine, so beside sides of the daemon those decide.
		sides[i].NamesMachine = sides[i].NamesMachine || l.acrossMachines || isFiles && l.asksDaemon && len(l.files) == 1
	}
	report, err := compare.Sides(ctx, sides...)
	if err != nil {
		return nil, err
	}
	return report, report.AddFunctions(ctx, sides, func(p compare.Profile) (*profiles.Profile, error) { return l.readProfile(ctx, p) })
}

// explainLookup adds advice to an error from the daemon. If the daemon could not
// be reached, it also says that no such file exists, since the user may have
// mistyped a file name.
func explainLookup(err error, names ...string) error {
	statusErr, isStatus := errors.AsType[*api.StatusError](err)
	switch {
	case isStatus && statusErr.Status == http.StatusUnauthorized:
		return fmt.Errorf("%w: to read, put the password in the server's URL, or use a token that may do more than upload", err)
	case err != nil && !isStatus:
		return fmt.Errorf("there is no file %s, and %w", strings.Join(names, " or "), err)
	}
	return err
}
