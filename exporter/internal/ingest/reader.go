package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/labeling"
	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

// clockSkew is how far ahead a run's time may be. One sample from the future
// can make Prometheus refuse all current ones.
const clockSkew = 10 * time.Minute

// A Reader parses and labels files. It stores nothing.
type Reader struct {
	labeler *labeling.Labeler
	maxMiB  int64
	format  string
}

// NewReader returns a Reader for one format or, with none, for any.
func NewReader(c config.Config, format string) (*Reader, error) {
	d := c.Labels.Defaults
	labeler, err := labeling.New(c.Labels.PathPatterns,
		result.Labels{Suite: d.Suite, Branch: d.Branch, Toolchain: d.Toolchain, Machine: d.Machine})
	if err != nil {
		return nil, fmt.Errorf("labels.path_patterns: %w", err)
	}
	return &Reader{labeler: labeler, maxMiB: c.Limits.FileMiB, format: format}, nil
}

// Parsed is a file whose runs have their final labels.
type Parsed struct {
	*result.File
	// Origins says, for each run, where its labels came from.
	Origins [][]labeling.Origin

	claims map[string]result.Labels // as in ledger.Accepted
}

// Read reads the file at name in fsys, whose path below the drop folder is
// dropPath. An error is a [*result.Error]; its cause is [parsers.ErrCompanion]
// for a file that only describes others.
func (r *Reader) Read(fsys fs.FS, name, dropPath string, now time.Time) (*Parsed, error) {
	return r.read(newSnapshot(fsys, r.maxMiB), name, dropPath, now)
}

func (r *Reader) read(files *snapshot, name, dropPath string, now time.Time) (p *Parsed, err error) {
	defer func() {
		// The file stays in the folder: a crash here would repeat at every start.
		if fault := recover(); fault != nil {
			err = fmt.Errorf("a bug in benchtail, please report it with this file: %v", fault)
		}
		if _, placed := errors.AsType[*result.Error](err); err != nil && !placed {
			err = &result.Error{File: name, Err: err}
		}
	}()
	if _, err := files.ReadFile(name); err != nil {
		return nil, err
	}
	if path.Base(name) == labeling.SidecarName {
		return nil, parsers.ErrCompanion
	}
	file, err := parsers.Parse(files, name, r.format)
	if err != nil {
		return nil, err
	}
	sidecars, err := labeling.Sidecars(files, name)
	if err != nil {
		return nil, err
	}

	p = &Parsed{File: file, claims: map[string]result.Labels{"": file.Runs[0].Labels}}
	for _, s := range sidecars {
		p.claims[s.Name] = s.Labels
	}
	for i := range file.Runs {
		run := &file.Runs[i]
		var origins []labeling.Origin
		if run.Labels, origins, err = r.labeler.Resolve(dropPath, file.Format, sidecars, run.Labels); err != nil {
			return nil, err
		}
		if err := checkRun(run, now); err != nil {
			return nil, err
		}
		p.Origins = append(p.Origins, origins)
	}
	return p, nil
}

func checkRun(run *result.Run, now time.Time) error {
	if at := TimeOf(run.Labels); at.After(now.Add(clockSkew)) {
		return fmt.Errorf("its time, %s, is in the future: check the runner's clock and time zone", at.Format(time.RFC3339))
	}
	for i := range run.Samples {
		s := &run.Samples[i]
		if err := cmp.Or(
			labeling.CheckLength("group", s.Group), labeling.CheckLength("workload", s.Workload),
			labeling.CheckLength("phase", s.Phase), labeling.CheckLength("measure", s.Measure),
		); err != nil {
			return err
		}
	}
	return nil
}

// TimeOf returns where a run belongs on the time axis: at its commit, so that a
// late run lands in its place, or else when it ran. It is zero if neither is known.
func TimeOf(l result.Labels) time.Time {
	if !l.CommitTime.IsZero() {
		return l.CommitTime
	}
	return l.RunTime
}
