// Package push gets result files from a runner to a daemon, either over HTTP or
// through a folder that is kept as a CI artifact.
//
// Each file goes with the harness's sidecars and the labels that it needs. Sending a
// bundle again is safe, since the daemon counts a duplicate once.
package push

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/exporter/internal/runner/ci"
	"github.com/benchtail/benchtail/parsers/result"
)

// bundleBytes is the size past which files go in another request.
const bundleBytes = 16 << 20

// A Bundle is a set of files that are sent together under one set of labels.
type Bundle struct {
	Labels result.Labels
	// Suite is the suite of its first file, as read on the runner.
	Suite string
	// Results counts its result files.
	Results int

	fsys fs.FS
	// names are the files' paths in fsys, and top is a folder that contains them all.
	names []string
	has   map[string]bool
	top   string
	size  int64

	profiles []profile
}

// A Plan sorts result files into bundles.
type Plan struct {
	// Found are the labels from git and CI.
	Found ci.Found
	// Toolchain, if set, returns the toolchain that a format implies here, or nothing.
	Toolchain func(format string) string
	// Whole keeps files with equal labels together, however large they are.
	Whole   bool
	Bundles []*Bundle
	// Foreign counts the files that are about other commits than Found.
	Foreign int

	results []resultFile
}

// Add adds a file, given what has been read from it. Its path below the folder
// top is kept, since a daemon's path patterns may take labels from it.
func (p *Plan) Add(in ingest.Input, top string, contents []*ingest.Parsed) error {
	labels, err := p.labelsFor(in, contents)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(p.Bundles, func(b *Bundle) bool {
		return b.Labels == labels && (p.Whole || b.size < bundleBytes) && b.names[0] != StandardInput
	})
	if i < 0 || in.Name == StandardInput {
		i, p.Bundles = len(p.Bundles), append(p.Bundles, &Bundle{Labels: labels, fsys: in.FS, has: map[string]bool{}, top: top})
	}
	b := p.Bundles[i]
	b.Results++

	names := []string{in.Name}
	for _, parsed := range contents {
		if b.Suite == "" && len(parsed.Runs) > 0 {
			b.Suite = parsed.Runs[0].Suite
		}
		names = append(names, slices.DeleteFunc(slices.Clone(parsed.Sidecars), func(name string) bool {
			return path.Base(name) == labeling.SidecarName || within(name, in.Name)
		})...)
	}
	for _, name := range names {
		if b.has[name] {
			continue
		}
		info, err := fs.Stat(in.FS, name)
		if err != nil {
			return err
		}
		if name == in.Name {
			p.results = append(p.results, resultFile{name, info.ModTime(), b})
		}
		for !within(name, b.top) {
			b.top = path.Dir(b.top)
		}
		b.names, b.has[name], b.size = append(b.names, name), true, b.size+info.Size()
	}
	return nil
}

// MarkShard makes the bundles one shard of a run. Only the last bundle gets the
// shard label, and only if whole is set, so that the run counts the shard once all
// of it has arrived.
func (p *Plan) MarkShard(shard string, whole bool) {
	for i, b := range p.Bundles {
		// Outside CI there is no run key, and shards need one to join the same run.
		if b.Labels.RunKey = cmp.Or(b.Labels.RunKey, "shards"); whole && i == len(p.Bundles)-1 {
			b.Labels.Shard = shard
		}
	}
}

// StandardInput is the name given to a file that is read from standard input.
const StandardInput = "stdin"

func within(name, dir string) bool { return dir == "." || strings.HasPrefix(name, dir+"/") }

// labelsFor returns the labels that must go with a file: those from flags, those
// from the benchtail.json files that stay behind, and those found in git and CI.
func (p *Plan) labelsFor(in ingest.Input, contents []*ingest.Parsed) (result.Labels, error) {
	var (
		labels     result.Labels
		sources    = map[string][]string{} // of each label, over all runs
		outside    = map[string]string{}
		runs, here int
	)
	for _, parsed := range contents {
		for i, run := range parsed.Runs {
			if runs++; p.isHere(run.Labels, len(parsed.Runs) == 1) {
				here++
			}
			for _, origin := range parsed.Origins[i] {
				// Details add up, and the daemon reads those of the file itself again.
				if origin.Label == "details" {
					if runs == 1 && origin.Source != labeling.FromFile && !within(origin.Source, in.Name) {
						_ = labeling.Set(&labels, origin.Label, origin.Value)
					}
					continue
				}
				sources[origin.Label] = append(sources[origin.Label], origin.Source)
				if origin.Source == labeling.FromUpload || path.Base(origin.Source) == labeling.SidecarName && !within(origin.Source, in.Name) {
					outside[origin.Label] = origin.Value
				}
			}
		}
	}

	found := p.Found.Labels
	if here == 0 {
		found = result.Labels{}
		p.Foreign++
	} else if here < runs {
		// In a history that this runner appends to, only the branch and machine hold for all runs.
		found = result.Labels{Branch: found.Branch, Machine: found.Machine, SharedHardware: found.SharedHardware}
	}
	if here > 0 && p.Found.NoBranch != nil && slices.ContainsFunc(sources["branch"], func(source string) bool { return source == labeling.FromDefault || source == labeling.FromConfig }) {
		return labels, p.Found.NoBranch
	}
	if runs > 0 && here == runs && len(sources["toolchain"]) == 0 && p.Toolchain != nil {
		found.DefaultToolchain = p.Toolchain(contents[0].Format)
	}
	// Values that have been through labeling cannot fail to be set again.
	for name, value := range labeling.All(found) {
		if !slices.ContainsFunc(sources[name], func(source string) bool { return outranksFound(source, name, value) }) {
			_ = labeling.Set(&labels, name, value)
		}
	}
	for name, value := range outside {
		if len(sources[name]) == runs && !slices.ContainsFunc(sources[name], func(source string) bool { return within(source, in.Name) }) {
			_ = labeling.Set(&labels, name, value)
		}
	}
	// Prefer git's hash: another source may have a short one, or that of a temporary merge.
	labels.Commit = cmp.Or(found.Commit, labels.Commit)
	return labels, nil
}

// isHere reports whether a run is about this checkout.
func (p *Plan) isHere(l result.Labels, alone bool) bool {
	if l.Commit == "" {
		return alone && (l.Tag == "" || l.Tag == p.Found.Tag)
	}
	return strings.HasPrefix(p.Found.Commit, l.Commit) || strings.HasPrefix(p.Found.Built, l.Commit)
}

// outranksFound reports whether a label's source takes precedence over git and CI.
// The file does, except for the machine and a pull request's branch: a harness sees
// only a temporary host name, and knows of no pull request.
func outranksFound(source, label, found string) bool {
	switch source {
	case labeling.FromFile:
		return label != "machine" && (label != "branch" || !strings.HasPrefix(found, result.PullRequestPrefix))
	case labeling.FromDefault:
		return false
	}
	return true
}
