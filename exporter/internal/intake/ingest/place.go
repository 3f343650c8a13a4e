package ingest

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/parsers/result"
)

// shardWindow is how far apart in time files with neither a commit nor a run
// key may be and still make one run. A folder alone does not date its files.
const shardWindow = time.Hour

// MatrixWarning is for a file that has the labels and the workloads of another of its CI run.
const MatrixWarning = "this CI run has already measured these workloads with the same labels, so it counts as a rerun: " +
	"if they are jobs of a matrix, keep them apart with --toolchain, --machine or --suite"

// A placer puts the runs of a file into the ledger. There a run may come from
// several files, and what one file gives it is a part.
type placer struct {
	tx  *ledger.DropTx
	v   *Version
	now time.Time
	// stopped is checked between runs, so that a long history does not hold up a shutdown.
	stopped func() error
	// tracksBefore is how many tracks the ledger had, and lastAt the last timestamp that was
	// given to a run that asked for another.
	tracksBefore int
	lastAt       map[timestamp]int64
	// previousParts are the parts of the file's previous drop.
	previousParts                  []ledger.Part
	replaced, extending, reparsing bool
	// expired is set once a run of the file has turned out to have expired.
	expired bool
	// repeatsJob is set once a run of the file has measured what another job of its CI run has.
	repeatsJob bool
	// predecessors has, for a run of the file, the part that held it under other labels.
	predecessors map[*result.Run]ledger.Part
}

// add stores the file as a new drop. Its runs replace the matching runs of the
// previous drop, which may be nil.
func (p *placer) add(previous *ledger.Drop) (err error) {
	p.previousParts = nil
	if previous != nil {
		p.v.drop.Previous = previous.ID
		if p.previousParts, err = p.tx.Parts(previous.ID); err != nil {
			return err
		}
	}
	if err := p.tx.AddDrop(&p.v.drop); err != nil {
		return err
	}
	if err := p.placeAll(); err != nil || !p.replaced {
		return err
	}
	return p.tx.MarkReplaced(p.v.drop.Previous, p.v.drop.ID)
}

// extend stores the file in place of the drop that previousParts are of.
func (p *placer) extend(shorter *ledger.Drop) (err error) {
	lost := p.lostParts()
	if len(lost) > 0 {
		if p.predecessors, err = p.pair(shorter.ID, p.previousParts); err != nil {
			return err
		}
	}
	if err := p.tx.ExtendDrop(shorter, &p.v.drop); err != nil {
		return err
	}
	// Lost parts came from a line that was then unfinished, or lacked a label.
	for _, part := range lost {
		if err := p.tx.Set(part, p.v.drop.ID, nil); err != nil {
			return err
		}
	}
	p.extending = true
	return p.placeAll()
}

// lostParts returns the previous parts whose run the file no longer has.
func (p *placer) lostParts() []ledger.Part {
	inFile := map[runIdentity]bool{}
	for _, run := range p.v.parsed.Runs {
		inFile[identify(run.Labels, run.RunTime)] = true
	}
	return slices.DeleteFunc(slices.Clone(p.previousParts), func(part ledger.Part) bool { return inFile[p.identifyPart(part)] })
}

// A runIdentity recognises one execution of a harness when its file is read again.
type runIdentity struct {
	suite, branch, commit, toolchain, machine, key, tag string
	runTime                                             int64
}

func identify(l result.Labels, runTime time.Time) runIdentity {
	return runIdentity{l.Suite, l.Branch, l.Commit, l.Toolchain, l.Machine, l.RunKey, l.Tag, runTime.UnixMilli()}
}

func (p *placer) identifyPart(part ledger.Part) runIdentity {
	return identify(p.tx.Run(part.Run).Labels, part.RunTime)
}

// matchRuns returns the previous part that each run of the file replaces, if any.
// Except in an append, it takes a commit or a run time to know a run again.
func (p *placer) matchRuns() (map[*result.Run]ledger.Part, error) {
	unmatched, matches := map[runIdentity][]ledger.Part{}, map[*result.Run]ledger.Part{}
	for _, part := range p.previousParts {
		// An append must not bring back what has expired, but a rewrite counts as new.
		if run := p.tx.Run(part.Run); !run.Empty() || run.Expired && p.extending {
			id := p.identifyPart(part)
			// A part that turned out to be a rerun has left an empty one in the first run.
			if n := len(unmatched[id]); n > 0 {
				if empty, err := p.tx.IsEmpty(unmatched[id][n-1]); err != nil {
					return nil, err
				} else if empty && !run.Expired {
					unmatched[id] = unmatched[id][:n-1]
				}
			}
			unmatched[id] = append(unmatched[id], part)
		}
	}
	for i := range p.v.parsed.Runs {
		run := &p.v.parsed.Runs[i]
		if id := identify(run.Labels, run.RunTime); len(unmatched[id]) > 0 && (p.extending || run.Commit != "" || !run.RunTime.IsZero()) {
			matches[run], unmatched[id] = unmatched[id][0], unmatched[id][1:]
		}
	}
	return matches, nil
}

func (p *placer) placeAll() error {
	matches, err := p.matchRuns()
	if err != nil {
		return err
	}
	if added, limit := len(p.v.parsed.Runs)-len(matches), p.v.reader.limits.RunsPerFile; added > limit && !p.reparsing {
		return limitError{fmt.Errorf("it has %d new runs, and a file may add %d at once (limits.runs_per_file): split it, or give the lines of one run a commit or a run label", added, limit)}
	}
	for i := range p.v.parsed.Runs {
		run := &p.v.parsed.Runs[i]
		if part, ok := matches[run]; ok {
			err = p.replace(part, run)
		} else {
			err = p.insert(run)
		}
		if err = cmp.Or(err, p.stopped()); err != nil {
			return err
		}
	}
	if p.expired {
		return p.tx.ExpireDrop(p.v.drop.ID)
	}
	return nil
}

func (p *placer) replace(part ledger.Part, run *result.Run) error {
	p.replaced = true
	fits, err := p.fits(part, run)
	if err != nil {
		return err
	}
	if p.tx.Run(part.Run).Expired {
		p.expired = true
		return nil
	}
	if fits {
		return p.set(part, run)
	}
	p.predecessors[run] = part
	if err := p.tx.Set(part, p.v.drop.ID, nil); err != nil {
		return err
	}
	return p.insert(run)
}

// fits reports whether a file's run can be the given part of a run in the
// ledger. Shards measure different things, so a repeated track means a rerun.
func (p *placer) fits(part ledger.Part, run *result.Run) (bool, error) {
	if at := p.plausible(run).CommitTime; !at.IsZero() && !at.Equal(p.tx.Run(part.Run).CommitTime) {
		return false, nil
	}
	overlaps, err := p.tx.Overlaps(part, run.Samples)
	return !overlaps, err
}

// insert adds a file's run as a shard of a run in the ledger, or as a new one.
func (p *placer) insert(run *result.Run) error {
	if known, err := p.alreadyStored(run); err != nil {
		return err
	} else if known {
		return p.tx.MarkDuplicateRun(p.v.drop.ID)
	}
	predecessor, moves := p.predecessors[run]
	if moves && p.tx.Run(predecessor.Run).Expired && p.tx.Run(predecessor.Run).Branch == run.Branch {
		p.expired = true
		return nil
	}
	at := cmp.Or(TimeOf(p.plausible(run)), p.now)
	if moves && p.reparsing {
		at = time.UnixMilli(p.tx.Run(predecessor.Run).Time)
	}
	var folder string
	if run.RunKey == "" {
		folder = p.v.folder()
	}
	target, err := p.shardOf(run, folder, at)
	if err == nil && target == nil {
		target, err = p.addRun(p.plausible(run), folder, at)
	}
	if err != nil {
		return err
	}
	part, err := p.tx.AddPart(target.ID, run.RunTime)
	if err == nil && moves {
		err = p.tx.CarryRetractions(predecessor, part)
	}
	if err == nil && moves && p.reparsing {
		err = p.tx.CarryProfiles(predecessor.Run, part.Run)
	}
	if err != nil {
		return err
	}
	return p.set(part, run)
}

type timestamp struct {
	suite string
	ms    int64
}

// addRun spares the ledger from trying, for each of many runs with one time, every millisecond that the others took.
func (p *placer) addRun(l result.Labels, folder string, at time.Time) (*ledger.Run, error) {
	wanted := timestamp{l.Suite, at.UnixMilli()}
	if p.lastAt == nil {
		p.lastAt = map[timestamp]int64{}
	} else if last, ok := p.lastAt[wanted]; ok {
		at = time.UnixMilli(last)
	}
	run, err := p.tx.AddRun(l, folder, at)
	if err == nil {
		p.lastAt[wanted] = run.Time
	}
	return run, err
}

// folder returns what groups files into runs where there is no run key.
func (v *Version) folder() string {
	if v.upload != "" {
		return uploadPrefix + v.upload
	}
	return v.input.unpacked(cmp.Or(v.parsed.Root, path.Dir(v.input.Name)))
}

func (p *placer) set(part ledger.Part, run *result.Run) error {
	if err := p.tx.Set(part, p.v.drop.ID, run.Samples); err != nil {
		return err
	}
	return cmp.Or(p.v.reader.checkResults(p.tx.Run(part.Run).Results), p.checkTracks(), p.tx.Describe(part.Run, p.plausible(run)))
}

func (p *placer) checkTracks() error {
	if added, limit := p.tx.NewTracks(), p.v.reader.limits.Tracks; added > 0 && p.tracksBefore+added > limit {
		return limitError{fmt.Errorf("it would take the ledger past %d tracks (limits.tracks): does a workload, machine or toolchain get a new name on each run?", limit)}
	}
	return nil
}

// alreadyStored reports whether another file has given this very run, as a rotated
// or re-uploaded log has. Equal values are no proof, since exact counters repeat: it
// also takes a run time, or a commit in a file with several runs.
func (p *placer) alreadyStored(run *result.Run) (bool, error) {
	history := run.Commit != "" && (len(p.v.parsed.Runs) > 1 || p.v.from != nil)
	if run.RunTime.IsZero() && !history {
		return false, nil
	}
	parts, err := p.tx.PartsAt(run.Suite, run.Commit, run.RunTime)
	if err != nil {
		return false, err
	}
	for _, part := range parts {
		theirs := p.identifyPart(part)
		if history {
			theirs.key = run.RunKey // The stored run has the key of the job that first sent it.
		}
		if theirs == identify(run.Labels, run.RunTime) {
			if holds, err := p.tx.Holds(part, run.Samples); err != nil || holds {
				p.expired = p.expired || p.tx.Run(part.Run).Expired
				return holds, err
			}
		}
	}
	return false, nil
}

// shardOf returns the run in the ledger that a file's run is a shard of, or nil.
func (p *placer) shardOf(run *result.Run, folder string, at time.Time) (*ledger.Run, error) {
	if run.Commit != "" || run.RunKey != "" {
		at = time.Time{}
	} else if TimeOf(p.plausible(run)).IsZero() {
		at = at.Add(time.Minute) // Later than all runs that have just arrived, so that the newest is nearest.
	}
	target, err := p.tx.NearestRun(run.Labels, folder, at, shardWindow)
	if err != nil || target == nil {
		return nil, err
	}
	overwritten := p.v.drop.Previous != 0 && !p.replaced &&
		slices.ContainsFunc(p.previousParts, func(part ledger.Part) bool { return part.Run == target.ID })
	if overwritten {
		return nil, nil
	}
	if fits, err := p.fits(ledger.Part{Run: target.ID}, run); err != nil || !fits {
		p.repeatsJob = p.repeatsJob || run.RunKey != "" && len(p.previousParts) == 0
		return nil, err
	}
	return target, nil
}
