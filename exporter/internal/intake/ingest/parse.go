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

	sourceLabels map[string]result.Labels    // by sidecar, and under "" the file's own
	originalKeys []map[result.Key]result.Key // for each run, each sample's key before the rules
	badLine      error                       // why lines were left out, if any were
	at           time.Time                   // when it was parsed
}

var errEmpty = fmt.Errorf("%w: it is empty", result.ErrIncomplete)

// parse parses and labels a file. If lenient, it leaves out bad lines.
func (r *Reader) parse(in Input, files *snapshot, lenient bool, now time.Time) (p *Parsed, err error) {
	defer func() {
		// The file stays in the folder, so a crash here would repeat at every start.
		if panicked := recover(); panicked != nil {
			p, err = nil, fmt.Errorf("a bug in benchtail, please report it with this file: %v", panicked)
		}
		err = inFile(in.Name, err)
	}()
	var file *result.File
	var badLine *result.Error
	switch {
	case path.Base(in.Name) == labeling.SidecarName:
		err = parsers.ErrCompanion
	case lenient:
		file, badLine, err = parsers.ParseLenient(files, in.Name, r.format)
	default:
		file, err = parsers.Parse(files, in.Name, r.format)
	}
	if errors.Is(err, result.ErrIncomplete) && len(files.data[in.Name]) == 0 {
		return nil, errEmpty
	} else if err != nil {
		return nil, err
	}
	if p, err = r.label(in, files, file, now); badLine != nil && err != nil {
		return nil, badLine // It was found first.
	} else if badLine != nil {
		p.badLine = badLine
	}
	return p, err
}

// label gives each run its final labels, and applies the rules and limits to it.
func (r *Reader) label(in Input, files *snapshot, file *result.File, now time.Time) (*Parsed, error) {
	sidecars, err := labeling.Sidecars(files, in.Name)
	if err != nil {
		return nil, err
	}

	p := &Parsed{File: file, Name: in.Name, at: now, sourceLabels: map[string]result.Labels{"": file.Runs[0].Labels}}
	p.Sidecars = slices.DeleteFunc(slices.Sorted(maps.Keys(files.data)), func(name string) bool { return name == in.Name })
	for _, s := range sidecars {
		p.sourceLabels[s.Name] = s.Labels
	}
	first := append([]labeling.Source{{Name: labeling.FromUpload, Labels: in.Given}}, sidecars...)
	runs := file.Runs
	file.Runs = nil
	for _, run := range runs {
		var origins []labeling.Origin
		if run.Labels, origins, err = r.labeler.Resolve(in.dropPaths(), file.Format, first, run.Labels); err != nil {
			return nil, err
		}
		was, err := r.applyRules(&run)
		if err := cmp.Or(err, r.check(&run)); err != nil {
			return nil, err
		}
		if len(run.Samples) > 0 {
			file.Runs, p.Origins, p.originalKeys = append(file.Runs, run), append(p.Origins, origins), append(p.originalKeys, was)
		}
	}
	file.Warnings = append(timeWarnings(file.Runs, now), file.Warnings...)
	return p, nil
}

// inFile returns err as an error in the named file, unless it names a file already.
func inFile(name string, err error) error {
	if _, located := errors.AsType[*result.Error](err); err == nil || located {
		return err
	}
	return &result.Error{File: name, Err: err}
}

// applyRules keeps, drops and renames a run's samples as configured. It
// returns the key that each had before.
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
	return was, nil
}

// A limitError rejects a file that would take the ledger past a limit.
type limitError struct{ error }

// check rejects a run that exceeds a limit.
func (r *Reader) check(run *result.Run) error {
	if err := r.checkResults(len(run.Samples)); err != nil {
		return err
	}
	for name, value := range labeling.All(run.Labels) {
		if err := r.checkLabel(name, value); err != nil {
			return err
		}
	}
	for i := range run.Samples {
		s := &run.Samples[i]
		if err := cmp.Or(
			r.checkLabel("group", s.Group), r.checkLabel("workload", s.Workload),
			r.checkLabel("phase", s.Phase), r.checkLabel("measure", s.Measure),
		); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) checkResults(n int) error {
	if n > r.limits.ResultsPerRun {
		return limitError{fmt.Errorf("its run has %d results, and a run may have %d (limits.results_per_run)", n, r.limits.ResultsPerRun)}
	}
	return nil
}

func (r *Reader) checkLabel(name, value string) error {
	if len(value) > r.limits.LabelBytes {
		return fmt.Errorf("the %s %.40q… has %d bytes, and a label may have %d (limits.label_bytes)", name, value, len(value), r.limits.LabelBytes)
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
