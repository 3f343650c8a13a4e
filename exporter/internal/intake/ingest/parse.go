package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

// Parsed is a file whose runs have their final labels.
type Parsed struct {
	*result.File
	// Name is its path in its FS. An archive's member has the archive as its folder.
	Name string
	// Origins says, for each run, where its labels came from.
	Origins [][]labeling.Origin
	// Sidecars names the other files that it was read with.
	Sidecars []string
	// Profile is set if the file is one. It then has no runs.
	Profile *ProfileFile

	sourceLabels map[string]result.Labels    // by sidecar, and under "" the file's own
	originalKeys []map[result.Key]result.Key // for each run, the former key of each sample that the rules renamed
	badLine      error                       // why lines were left out, if any were
	checkpoint   *parsers.Checkpoint
	timeWarnings []string  // the first of Warnings
	closed       int       // the runs above the checkpoint
	at           time.Time // when it was parsed
}

var errEmpty = fmt.Errorf("%w: it is empty", result.ErrIncomplete)

// parse parses and labels a file.
func (r *Reader) parse(in Input, files *snapshot, o parsers.Options, now time.Time) (p *Parsed, err error) {
	defer func() {
		// The file stays in the folder, so a crash here would repeat at every start.
		if panicked := recover(); panicked != nil {
			p, err = nil, fmt.Errorf("a bug in benchtail, please report it with this file: %v", panicked)
		}
		if files.meter.err != nil {
			p, err = nil, files.meter.err
		}
		err = inFile(in.Name, err)
	}()
	if path.Base(in.Name) == labeling.SidecarName {
		return nil, parsers.ErrCompanion
	} else if namedAsReadme(in.Name) {
		return nil, errReadme
	}
	files.meter.parsed = 0
	o.Format, o.Descriptions, o.Reserve = r.format, r.formats, files.meter.reserve
	file, err := o.Parse(files, in.Name)
	if errors.Is(err, result.ErrIncomplete) && len(files.data[in.Name]) == 0 {
		return nil, errEmpty
	} else if err != nil {
		return nil, err
	}
	if p, err = r.label(in, files, file, now); file.BadLine != nil && err != nil {
		return nil, file.BadLine // It was found first.
	} else if file.BadLine != nil {
		p.badLine = file.BadLine
	}
	return p, err
}

// label gives each run its final labels, and applies the rules and limits to it.
func (r *Reader) label(in Input, files *snapshot, file parsers.Parsed, now time.Time) (*Parsed, error) {
	if err := files.meter.reserve(labelledRunBytes * len(file.Runs)); err != nil {
		return nil, err
	}
	sidecars, err := labeling.Sidecars(files, in.Name)
	if err != nil {
		return nil, err
	}

	p := &Parsed{File: file.File, checkpoint: file.Checkpoint, Name: in.Name, at: now, sourceLabels: map[string]result.Labels{"": file.Runs[0].Labels}}
	p.Sidecars = slices.DeleteFunc(slices.Sorted(maps.Keys(files.data)), func(name string) bool { return name == in.Name })
	for _, s := range sidecars {
		p.sourceLabels[s.Name] = s.Labels
	}
	first := append([]labeling.Source{{Name: labeling.FromUpload, Labels: in.Given}}, sidecars...)
	runs := file.Runs
	file.Runs = nil
	for i, run := range runs {
		if i == file.Closed {
			p.closed = len(file.Runs)
		}
		var origins []labeling.Origin
		if run.Labels, origins, err = r.labeler.Resolve(in.dropPaths(), file.Format, first, run.Labels); err != nil {
			return nil, err
		}
		if run.Warning != "" && !slices.Contains(file.Warnings, run.Warning) {
			file.Warnings = append(file.Warnings, run.Warning)
		}
		was, err := r.applyRules(&run)
		if err := cmp.Or(err, r.check(&run), files.meter.reserve(renamedBytes*len(was))); err != nil {
			return nil, err
		}
		if len(run.Samples) > 0 {
			file.Runs, p.Origins, p.originalKeys = append(file.Runs, run), append(p.Origins, origins), append(p.originalKeys, was)
		}
	}
	p.timeWarnings = timeWarnings(file.Runs, now)
	file.Warnings = slices.Concat(p.timeWarnings, file.Warnings)
	return p, r.checkTracks(file.Runs, files.meter)
}

// These are the memory that a run's labels and their origins take, and that remembering a sample's former key does.
const labelledRunBytes, renamedBytes = 1000, 300

// inFile returns err as an error in the named file, unless it names a file already.
func inFile(name string, err error) error {
	if _, located := errors.AsType[*result.Error](err); err == nil || located {
		return err
	}
	return &result.Error{File: name, Err: err}
}

// applyRules keeps, drops and renames a run's samples as configured. It
// returns the key that each renamed one had before.
func (r *Reader) applyRules(run *result.Run) (map[result.Key]result.Key, error) {
	if len(r.rules) == 0 {
		return nil, nil
	}
	kept, was := run.Samples[:0], map[result.Key]result.Key{}
	for _, s := range run.Samples {
		track, keep := run.Track(s.Key), true
		for i := 0; keep && i < len(r.rules); i++ {
			track.Key, keep = r.rules[i].Apply(&track)
		}
		if !keep {
			continue
		}
		if other, taken := was[track.Key]; taken {
			return nil, fmt.Errorf("the rules make one track of the %s of %q and the %s of %q", other.Measure, other.Workload, s.Measure, s.Workload)
		}
		was[track.Key], s.Key = s.Key, track.Key
		kept = append(kept, s)
	}
	run.Samples = kept
	renamed := map[result.Key]result.Key{}
	for key, former := range was {
		if key != former {
			renamed[key] = former
		}
	}
	return renamed, nil
}
