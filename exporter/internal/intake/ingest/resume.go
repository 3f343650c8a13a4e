package ingest

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers"
	"github.com/benchtail/benchtail/parsers/result"
)

// A checkpoint lets an append be read from the start of the file's last commit, so that
// it costs what it adds. It only saves work: in any doubt, the whole segment is read.
// It is stored as JSON, so its keys must not change.
type checkpoint struct {
	parsers.Checkpoint
	// First has the labels of the segment's first run, and Open those of the runs from the checkpoint on.
	First result.Labels   `json:"first"`
	Open  []result.Labels `json:"open"`
	// Chain and TimeWarnings are of the runs above.
	Chain        []byte   `json:"chain"`
	TimeWarnings []string `json:"time_warnings,omitempty"`
}

// errReadWhole ends the transaction of a version that was read from a checkpoint, or under other rules.
var errReadWhole = errors.New("the file must be read again")

// resume parses an append from the previous version's checkpoint on, if nothing else has changed.
func (v *Version) resume(now time.Time) (segment, bool) {
	was, from := v.previous, new(checkpoint)
	if !v.appended() || was.Duplicate || json.Unmarshal(was.Checkpoint, from) != nil {
		return segment{}, false
	}
	p, err := v.parseBytes(was.Offset, len(v.content), was.Header, parsers.Options{From: &from.Checkpoint}, now)
	if err != nil || len(p.Runs) == 0 || len(from.Open) == 0 {
		return segment{}, false
	}
	p.sourceLabels[""] = was.SourceLabels[""]
	if !maps.EqualFunc(p.sourceLabels, was.SourceLabels, sameLabels) || !sameLabels(p.Runs[0].Labels, from.Open[0]) {
		return segment{}, false
	}
	if from.TimeWarnings != nil {
		p.Warnings = slices.Concat(from.TimeWarnings, p.Warnings[len(p.timeWarnings):])
	}
	return segment{offset: was.Offset, header: was.Header, parsed: p, from: from}, true
}

func sameLabels(a, b result.Labels) bool {
	return !labeling.Contradicts(a, b) && !labeling.Contradicts(b, a)
}

// joinable returns what the runs have in common that a parser may take for one: lines
// with a commit or a run key can join a run of any time.
func joinable(id runIdentity) runIdentity {
	if id.commit != "" || id.key != "" {
		id.runTime = 0
	}
	return id
}

func joinableWith(l result.Labels) runIdentity { return joinable(identify(l, l.RunTime)) }

// setCheckpoint keeps the parser's checkpoint, unless the final labels put a run above
// it together with one below.
func (v *Version) setCheckpoint(chain ledger.Hash) (err error) {
	p := v.parsed
	if v.checkpoint = nil; p.checkpoint == nil {
		return nil
	}
	c := checkpoint{Checkpoint: *p.checkpoint, First: v.labels(), Chain: chain[:], TimeWarnings: timeWarnings(p.Runs[:p.closed], p.at)}
	if v.from != nil && v.from.TimeWarnings != nil {
		c.TimeWarnings = v.from.TimeWarnings
	}
	open := map[runIdentity]bool{}
	for _, run := range p.Runs[p.closed:] {
		c.Open, open[joinableWith(run.Labels)] = append(c.Open, run.Labels), true
	}
	if !slices.ContainsFunc(p.Runs[:p.closed], func(run result.Run) bool { return open[joinableWith(run.Labels)] }) {
		v.checkpoint, err = json.Marshal(c)
	}
	return err
}

// narrowToOpenRuns leaves the parts above the checkpoint out of an update. It fails with
// errReadWhole if the new lines may belong to one, or the drop is not as the file left it.
func (u *update) narrowToOpenRuns(f facts) error {
	v := u.v
	if !f.extendsDrop || v.offset+u.drop.Content.Size != v.previous.Size {
		return errReadWhole
	}
	open, closed := map[runIdentity]bool{}, map[runIdentity]bool{}
	for _, labels := range v.from.Open {
		open[joinableWith(labels)] = true
	}
	u.previousParts = slices.DeleteFunc(u.previousParts, func(part ledger.Part) bool {
		id := joinable(u.identifyPart(part))
		closed[id] = !open[id]
		return closed[id]
	})
	stored, err := u.tx.HasContent(u.drop)
	if err == nil && (!stored || slices.ContainsFunc(v.parsed.Runs, func(run result.Run) bool { return closed[joinableWith(run.Labels)] })) {
		return errReadWhole
	}
	return err
}
