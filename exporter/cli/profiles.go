package cli

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/benchtail/benchtail/exporter/internal/intake/ingest"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/internal/judge/gather"
	"github.com/benchtail/benchtail/exporter/internal/profiles"
)

// readNamedAfter reads the profiles that are named after a result file, as old.pprof is after old.txt.
func (r *fileReader) readNamedAfter(file string) error {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // Standard input has no neighbours.
	}
	dir, name := filepath.Split(file)
	entries, _ := os.ReadDir(filepath.Dir(file)) // A folder that cannot be listed offers none.
	for _, e := range entries {
		if e.Name() != name && profiles.Distance(e.Name(), name) == 0 && !r.reader.Ignores(e.Name()) &&
			r.reader.IsProfile(ingest.Input{FS: os.DirFS(filepath.Dir(file)), Name: e.Name()}) {
			if err := r.read([]string{dir + e.Name()}, func(*resultFile) error { return nil }); err != nil {
				return err
			}
		}
	}
	return nil
}

// A localProfile is a profile that was read from a file.
type localProfile struct {
	*profiles.Profile
	name, path string
}

// belongsTo reports whether no file of the side's history lies nearer to p than its own files do.
func (p localProfile) belongsTo(side compare.Side, files []gather.File) bool {
	nearest := math.MaxInt
	for _, f := range files {
		nearest = min(nearest, profiles.Distance(p.path, f.Path))
	}
	return len(files) == 0 || slices.ContainsFunc(side.Paths, func(own string) bool { return profiles.Distance(p.path, own) == nearest })
}

// readProfile returns a profile of either kind of side.
func (l comparer) readProfile(ctx context.Context, p compare.Profile) (*profiles.Profile, error) {
	if p.ID == "" {
		return l.profiles[p.Name], nil
	}
	data, err := l.client.Profile(ctx, p.ID, l.profileLimit.MiB<<20+1)
	if err != nil {
		return nil, err
	}
	return profiles.Parse(p.Name, data, l.profileLimit)
}
