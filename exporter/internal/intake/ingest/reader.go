package ingest

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

// A Reader parses and labels files. It stores nothing.
type Reader struct {
	labeler *labeling.Labeler
	rules   []config.Rule
	ignore  []string
	limits  config.Limits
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
	return &Reader{labeler: labeler, rules: c.Rules, ignore: c.Tail.Ignore, limits: c.Limits, format: format}, nil
}

// FileMiB returns the size of the largest file that r reads.
func (r *Reader) FileMiB() int64 { return r.limits.FileMiB }

// Parsed is a file whose runs have their final labels.
type Parsed struct {
	*result.File
	// Name is the file's in its FS. An archive's member has the archive as its folder.
	Name string
	// Origins says, for each run, where its labels came from.
	Origins [][]labeling.Origin
	// Sidecars names the other files that it was read with.
	Sidecars []string

	claims  map[string]result.Labels    // as in ledger.Accepted
	was     []map[result.Key]result.Key // for each run, the keys before the rules
	badLine error
}

// Read yields the results of a file or, for an archive, of each result file in
// it. An error is a [*result.Error]; its cause is [parsers.ErrCompanion] for a
// file that only describes others.
func (r *Reader) Read(in Input, now time.Time) iter.Seq2[*Parsed, error] {
	return func(yield func(*Parsed, error) bool) {
		files := r.snapshot(in)
		members, err := r.open(in, files)
		switch {
		case err != nil:
			yield(nil, err)
		case members == nil:
			yield(r.parse(in, files, false, now))
		default:
			found := false
			for _, member := range members {
				if parsed, err := r.parse(member, r.snapshot(member), false, now); !Bystander(member.Name, err) {
					if found = true; !yield(parsed, err) {
						return
					}
				}
			}
			if !found {
				yield(nil, blame(in.Name, errNoResultFile))
			}
		}
	}
}

var errNoResultFile = errors.New("the archive holds no result file of a known format")

// Bystander reports whether a fault says only that a file among others is no
// result file. CI artifacts come with logs and reports. An empty file has only
// its name to tell a quiet log from what a crashed harness left.
func Bystander(name string, err error) bool {
	return errors.Is(err, parsers.ErrCompanion) || errors.Is(err, parsers.ErrUnknownFormat) ||
		errors.Is(err, errEmpty) && !slices.Contains([]string{".json", ".jsonl", ".csv", ".tsv", ".xml", ".lp"}, path.Ext(name))
}

var errEmpty = fmt.Errorf("%w: it is empty", result.ErrIncomplete)

func (r *Reader) snapshot(in Input) *snapshot { return newSnapshot(in.FS, r.limits.FileMiB) }

// open reads a file into files and, if it is an archive, returns its members.
func (r *Reader) open(in Input, files *snapshot) ([]Input, error) {
	data, err := files.ReadFile(in.Name)
	if err != nil || !isArchive(data) {
		return nil, blame(in.Name, err)
	}
	members, err := r.members(in, data, time.Unix(0, files.stamps[in.Name].Modified), &unpacker{limits: r.limits})
	if err == nil && len(members) == 0 {
		err = errNoResultFile
	}
	return members, blame(in.Name, err)
}

// blame returns err as a fault of the named file, unless it names one already.
func blame(name string, err error) error {
	if _, placed := errors.AsType[*result.Error](err); err == nil || placed {
		return err
	}
	return &result.Error{File: name, Err: err}
}

func (r *Reader) parse(in Input, files *snapshot, lenient bool, now time.Time) (p *Parsed, err error) {
	var badLine *result.Error
	defer func() {
		// The file stays in the folder: a crash here would repeat at every start.
		if fault := recover(); fault != nil {
			p, err = nil, fmt.Errorf("a bug in benchtail, please report it with this file: %v", fault)
		}
		if err != nil && badLine != nil {
			err = badLine
		}
		err = blame(in.Name, err)
	}()
	if path.Base(in.Name) == labeling.SidecarName {
		return nil, parsers.ErrCompanion
	}
	var file *result.File
	if lenient {
		file, badLine, err = parsers.ParseLenient(files, in.Name, r.format)
	} else {
		file, err = parsers.Parse(files, in.Name, r.format)
	}
	if errors.Is(err, result.ErrIncomplete) && len(files.data[in.Name]) == 0 {
		return nil, errEmpty
	} else if err != nil {
		return nil, err
	}
	sidecars, err := labeling.Sidecars(files, in.Name)
	if err != nil {
		return nil, err
	}

	p = &Parsed{File: file, Name: in.Name, claims: map[string]result.Labels{"": file.Runs[0].Labels}}
	if badLine != nil {
		p.badLine = badLine
	}
	p.Sidecars = slices.DeleteFunc(slices.Sorted(maps.Keys(files.data)), func(name string) bool { return name == in.Name })
	for _, s := range sidecars {
		p.claims[s.Name] = s.Labels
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
		if err != nil {
			return nil, err
		}
		if err := r.check(&run, now); err != nil {
			return nil, err
		}
		if len(run.Samples) > 0 {
			file.Runs, p.Origins, p.was = append(file.Runs, run), append(p.Origins, origins), append(p.was, was)
		}
	}
	return p, nil
}

// TimeOf returns where a run belongs on the time axis: at its commit, so that a
// late run lands in its place, or else when it ran. It is zero if neither is known.
func TimeOf(l result.Labels) time.Time {
	if !l.CommitTime.IsZero() {
		return l.CommitTime
	}
	return l.RunTime
}
