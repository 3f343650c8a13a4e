package gather

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/parsers/result"
)

// A File is a result file whose runs have their final labels.
type File struct {
	// Name is as it was typed. Path is the same however it was.
	Name, Path string
	*result.File
}

// rerunFolder is a first folder that numbers a rerun, and names no suite.
var rerunFolder = regexp.MustCompile(`(?i)^(run[-_ ]?)?\d+$`)

// A fileRun is a run, and the file that it is in.
type fileRun struct {
	result.Run
	file *File
	at   time.Time
}

// Files returns the side that files make. Where they hold several commits of a
// suite, or one file holds runs of several times, that is the newest, and the
// others are its history.
func Files(name string, files []File, c *config.Config) compare.Side {
	var (
		runs   []fileRun
		newest = map[string]fileRun{} // by suite
	)
	for i := range files {
		for _, run := range files[i].Runs {
			if rerunFolder.MatchString(run.Suite) {
				run.Suite = files[i].Format
			}
			runs = append(runs, fileRun{run, &files[i], cmp.Or(run.CommitTime, run.RunTime)})
		}
	}
	slices.SortStableFunc(runs, func(a, b fileRun) int { return a.at.Compare(b.at) })
	for _, run := range runs {
		if run.Commit != "" || newest[run.Suite].Commit == "" {
			newest[run.Suite] = run
		}
	}

	var (
		b       = newBuilder(name, c)
		arrived shards
		earlier []fileRun
	)
	for _, run := range runs {
		if run.precedes(newest[run.Suite]) {
			earlier = append(earlier, run)
			continue
		}
		b.describe(run.Labels, run.file.Warnings)
		b.NoSuite = b.NoSuite || run.Suite == run.file.Format
		arrived.add(run.Labels, run.Shard)
		b.Paths = with(b.Paths, run.file.Path)
		b.Incomplete = cmp.Or(b.Incomplete, problemOf(run.file.Name, ledger.Problems{CutShort: run.file.CutShort, Failed: run.file.Failed}))
		for _, s := range run.Samples {
			b.add(run.Track(s.Key), s, run.Machine)
		}
	}
	b.Incomplete = cmp.Or(b.Incomplete, arrived.lack())

	// The files of one commit count as one run.
	ids := map[string]int64{}
	for _, run := range earlier {
		key := cmp.Or(run.Commit, run.at.String())
		ids[key] = cmp.Or(ids[key], int64(len(ids)+1))
		for _, s := range run.Samples {
			b.remember(run.Track(s.Key), compare.Point{Run: ids[key], Value: s.Value})
		}
	}
	if len(ids) > 0 {
		b.Note = fmt.Sprintf("the newest, after a history of %s", display.Count(len(ids), "run"))
	}
	return b.Side
}

func (r fileRun) precedes(newest fileRun) bool {
	if r.Commit != "" {
		return !selector.Commit(newest.Commit).Matches(r.Commit)
	}
	return r.file == newest.file && r.at.Before(newest.at)
}
