package ingest

import (
	"fmt"
	"iter"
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
	formats parsers.Descriptions
}

// NewReader returns a Reader for one format or, with none, for any.
func NewReader(c config.Config, format string) (*Reader, error) {
	d := c.Labels.Defaults
	labeler, err := labeling.New(c.Labels.PathPatterns,
		result.Labels{Suite: d.Suite, Branch: d.Branch, Toolchain: d.Toolchain, Machine: d.Machine})
	if err != nil {
		return nil, fmt.Errorf("labels.path_patterns: %w", err)
	}
	return &Reader{labeler: labeler, rules: c.Rules, ignore: c.Tail.Ignore, limits: c.Limits, format: format, formats: c.Formats}, nil
}

// Formats returns the described formats that r reads.
func (r *Reader) Formats() parsers.Descriptions { return r.formats }

// FileMiB returns the size of the largest file that r reads.
func (r *Reader) FileMiB() int64 { return r.limits.FileMiB }

// Read yields the results of a file or, for an archive, of each result file and profile in
// it. An error is a [*result.Error]; its cause is [parsers.ErrCompanion] for a
// file that only describes others.
func (r *Reader) Read(in Input, now time.Time) iter.Seq2[*Parsed, error] {
	return func(yield func(*Parsed, error) bool) {
		files := r.snapshotAlone(in)
		members, err := r.open(in, files, "")
		defer files.spool.Close()
		switch {
		case err != nil:
			yield(nil, err)
		case members == nil:
			yield(r.parseOpened(in, files, now))
		default:
			found := false
			for _, member := range members {
				if parsed, err := r.parseMember(member, now); !IsNotResultFile(member.Name, err) {
					if found = true; !yield(parsed, err) {
						return
					}
				}
			}
			if !found {
				yield(nil, inFile(in.Name, errNoResultFile))
			}
		}
	}
}

func (r *Reader) parseMember(member Input, now time.Time) (*Parsed, error) {
	files := r.snapshotAlone(member)
	if _, err := r.open(member, files, ""); err != nil {
		return nil, err
	}
	return r.parseOpened(member, files, now)
}

func (r *Reader) parseOpened(in Input, files *snapshot, now time.Time) (*Parsed, error) {
	if !files.isProfile {
		return r.parse(in, files, parsers.Options{}, now)
	}
	profile, err := r.readProfile(in, files)
	if err != nil {
		return nil, err
	}
	return &Parsed{File: new(result.File), Name: in.Name, Profile: profile}, nil
}
