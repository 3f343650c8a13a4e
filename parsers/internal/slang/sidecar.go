package slang

import (
	"cmp"
	"errors"
	"io/fs"
	"regexp"
	"time"

	"github.com/benchtail/benchtail/parsers/internal/builder"
	"github.com/benchtail/benchtail/parsers/internal/jsondoc"
	"github.com/benchtail/benchtail/parsers/internal/label"
	"github.com/benchtail/benchtail/parsers/internal/source"
	"github.com/benchtail/benchtail/parsers/result"
)

// The two forms of a record's label.
var (
	dailyLabel   = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)-([0-9a-f]{7,40})$`)
	releaseLabel = regexp.MustCompile(`^v\d+(\.\d+)+`)
)

func isMeta(doc *jsondoc.Document) bool {
	return doc.IsObject("commit", "date", "runner") || doc.IsObject("commit", "date", "commit_time")
}
func isIndex(doc *jsondoc.Document) bool    { return doc.IsArrayOf("tag", "date", "version") }
func isRunner(doc *jsondoc.Document) bool   { return doc.IsObject("fingerprint", "label") }
func isTracking(doc *jsondoc.Document) bool { return doc.IsObject("runner", "points") }

func isCompanion(src *source.File) bool {
	doc := src.JSON()
	return (isMeta(doc) || isIndex(doc) || isRunner(doc) || isTracking(doc)) && doc.Check() == nil
}

// runLabels returns the labels of the records that carry this label.
func runLabels(src *source.File, recordLabel string, out *builder.File) (result.Labels, error) {
	if releaseLabel.MatchString(recordLabel) {
		return releaseLabels(src, recordLabel, out)
	}
	return dailyLabels(src, recordLabel)
}

func dailyLabels(src *source.File, recordLabel string) (result.Labels, error) {
	var meta struct {
		Commit     string `json:"commit"`
		CommitTime date   `json:"commit_time"`
		Date       date   `json:"date"`
		Runner     string `json:"runner"`
	}
	if err := readSidecar(src.Beside, "meta.json", isMeta, &meta); err != nil {
		return result.Labels{}, err
	}
	labels := result.Labels{Commit: meta.Commit, CommitTime: time.Time(meta.CommitTime), RunTime: time.Time(meta.Date), Machine: meta.Runner}
	if m := dailyLabel.FindStringSubmatch(recordLabel); m != nil {
		labels.Commit = cmp.Or(labels.Commit, m[2])
		if day, err := label.Time(m[1]); err == nil && labels.RunTime.IsZero() {
			labels.RunTime = day
		}
	}
	return labels, nil
}

func releaseLabels(src *source.File, tag string, out *builder.File) (result.Labels, error) {
	var index []struct {
		Tag  string `json:"tag"`
		Date date   `json:"date"`
	}
	if err := readSidecar(src.Nearest, "index.json", isIndex, &index); err != nil {
		return result.Labels{}, err
	}
	var runner struct {
		Fingerprint string `json:"fingerprint"`
	}
	if err := readSidecar(src.Nearest, "runner.json", isRunner, &runner); err != nil {
		return result.Labels{}, err
	}
	labels := result.Labels{Branch: result.ReleaseBranch, Tag: tag, Machine: runner.Fingerprint}
	for _, release := range index {
		if release.Tag == tag {
			labels.RunTime = time.Time(release.Date)
		}
	}
	if labels.RunTime.IsZero() {
		out.Warnf("no index.json gives the date of release %s", tag)
	}
	return labels, nil
}

// readSidecar decodes the named file into v. It leaves v alone if the file is
// absent or some other tool's, since the names are common ones.
func readSidecar(open func(string) (*source.File, error), name string, is func(*jsondoc.Document) bool, v any) error {
	file, err := open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	switch doc := file.JSON(); {
	case is(doc):
		err = doc.Decode(v)
	case file.Empty():
		err = result.ErrIncomplete
	case doc != nil && errors.Is(doc.Check(), result.ErrIncomplete):
		err = doc.Check()
	}
	if err != nil {
		return source.InFile(file.Name, err)
	}
	return nil
}

// A date is a day or a time in a sidecar.
type date time.Time

func (d *date) UnmarshalText(text []byte) error {
	t, err := label.Time(string(text))
	*d = date(t)
	return err
}
