package push

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/exporter/internal/profiles"
	"github.com/benchtail/benchtail/parsers/result"
)

// A profile is a file that is sent under another path than its own.
type profile struct {
	ingest.Input
	// as is beside its result file, by which the daemon knows its run.
	as string
}

// A resultFile is a file of the plan that profiles may go with.
type resultFile struct {
	name     string
	modified time.Time
	bundle   *Bundle
}

// AddProfile adds a profile to the bundle of the nearest result file, so all of those
// must have been added. With none, it goes alone, to the run that its labels name.
func (p *Plan) AddProfile(in ingest.Input, labels result.Labels) error {
	info, err := fs.Stat(in.FS, in.Name)
	if err != nil {
		return err
	}
	var nearest resultFile
	if len(p.results) > 0 {
		nearest = slices.MinFunc(p.results, func(a, b resultFile) int {
			return cmp.Or(cmp.Compare(profiles.Distance(in.Name, a.name), profiles.Distance(in.Name, b.name)),
				cmp.Compare(info.ModTime().Sub(a.modified).Abs(), info.ModTime().Sub(b.modified).Abs()))
		})
	} else if nearest.bundle, err = p.bundleWithoutResults(labels); err != nil {
		return fmt.Errorf("%s: %w", path.Base(in.Name), err)
	}
	b, name := nearest.bundle, path.Base(in.Name)
	// Times do not travel, so where there is a choice the name must say which file is meant.
	if stem := path.Base(nearest.name); b.Results > 1 && profiles.Distance(name, stem) > 0 {
		name = strings.TrimSuffix(stem, path.Ext(stem)) + "." + name
	}
	as := path.Join(path.Dir(nearest.name), name)
	for n := 2; b.has[as]; n++ {
		as = path.Join(path.Dir(nearest.name), fmt.Sprint(strings.TrimSuffix(name, path.Ext(name)), ".", n, path.Ext(name)))
	}
	b.has[as], b.profiles = true, append(b.profiles, profile{in, as})
	return nil
}

func (p *Plan) bundleWithoutResults(given result.Labels) (*Bundle, error) {
	var labels result.Labels
	if given.Commit == "" || p.isHere(given, true) {
		labels = p.Found.Labels
	}
	for name, value := range labeling.All(given) {
		_ = labeling.Set(&labels, name, value) // It has been through labeling.
	}
	if labels.Commit == "" {
		return nil, errors.New("a profile without results needs the commit of its run: see --commit")
	}
	i := slices.IndexFunc(p.Bundles, func(b *Bundle) bool { return b.Labels == labels })
	if i < 0 {
		i, p.Bundles = len(p.Bundles), append(p.Bundles, &Bundle{Labels: labels, Suite: labels.Suite, has: map[string]bool{}, top: "."})
	}
	return p.Bundles[i], nil
}

// Profiles counts the bundle's profiles.
func (b *Bundle) Profiles() int { return len(b.profiles) }
