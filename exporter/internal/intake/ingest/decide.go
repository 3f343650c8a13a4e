package ingest

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// facts say how a version relates to the previous one and to the ledger. "The
// drop" is the one that the previous version gave, unless it has been replaced.
type facts struct {
	untouched      bool // not written since the previous version: only its path or sidecars differ
	extendsDrop    bool // the drop's bytes with more at the end, under sidecars that agree
	moved          bool // renamed, rotated or compressed from another path
	duplicate      bool // some live drop has the same bytes and labels
	sameAsDrop     bool // the drop has the same bytes and labels
	ownsDrop       bool // the drop is at this path, so the file is not just a copy
	laterSegment   bool // only lines appended since a sidecar changed are read
	hasAllRuns     bool // it has every run of the drop
	rewritesRun    bool // it has a run of the drop, identified by commit or run time
	gainsCommit    bool // it has a commit, and the previous version had none
	labelChanged   bool // a sidecar or the file itself has changed or dropped a label
	otherRun       bool // its commit or run key is not that of the previous version
	wasDuplicate   bool // the previous version was a duplicate
	labelsFrozen   bool // the previous version has kept its labels against a change
	awaitedSidecar bool // the previous version was read before its own sidecar came
}

// borrowsDrop reports whether the drop belongs to another file or an earlier run.
// The latter happens with exact counters, which give the same bytes on two commits.
func (f facts) borrowsDrop() bool { return !f.ownsDrop || f.wasDuplicate && f.otherRun }

type decision struct {
	when    func(facts) bool
	outcome Outcome
	action  func(*update) error
	reason  string
}

// decisions say what becomes of a version. The first row that matches wins.
var decisions = []decision{
	{func(f facts) bool { return f.untouched && f.sameAsDrop }, Unchanged, (*update).keep,
		"Neither the file nor its labels have changed."},
	{func(f facts) bool { return f.untouched && f.moved && !f.gainsCommit }, Unchanged, (*update).freezeLabels,
		"A moved file keeps its labels, unless the move gives it the commit that it lacked."},
	{func(f facts) bool { return f.untouched && f.labelsFrozen }, Unchanged, (*update).freezeLabels,
		"Its sidecar already describes later results."},
	{func(f facts) bool { return f.untouched && f.labelChanged && (!f.awaitedSidecar || !f.otherRun) }, Unchanged, (*update).freezeLabels,
		"A changed label is meant for later results, unless it names the run that the file was waiting for."},

	{func(f facts) bool { return f.untouched && f.borrowsDrop() && f.duplicate }, Relabelled, (*update).shareDuplicate,
		"It was a duplicate, and under its new labels it is one again."},
	{func(f facts) bool { return f.untouched && f.borrowsDrop() }, Relabelled, (*update).addSeparately,
		"It had no drop of its own, and under its new labels it is no duplicate."},
	{func(f facts) bool { return f.untouched && f.hasAllRuns }, Relabelled, (*update).updateInPlace,
		"Its new labels only say more about the same runs."},
	{func(f facts) bool { return f.untouched }, Relabelled, (*update).undoAndAdd,
		"Its new labels put its results into other runs."},

	{func(f facts) bool { return f.extendsDrop }, Extended, (*update).updateInPlace,
		"It has more bytes at its end, under the same labels."},
	{func(f facts) bool { return f.duplicate }, Duplicate, (*update).shareDuplicate,
		"The ledger has the same bytes with the same labels."},
	{func(f facts) bool { return !f.ownsDrop || f.laterSegment }, Added, (*update).addSeparately,
		"It is a new file, a changed copy, or lines appended under a new sidecar."},
	{func(f facts) bool { return f.rewritesRun }, Replaced, (*update).addOverDrop,
		"It was rewritten with a run that it had before."},
	{func(facts) bool { return true }, Added, (*update).addOverDrop,
		"It was overwritten with another run, so the earlier one stays as history."},
}

// An update carries out a decision in one transaction.
type update struct {
	placer
	drop      *ledger.Drop    // "the drop" of facts, or nil
	duplicate ledger.DropID   // the live drop with the same bytes and labels, or 0
	accepted  ledger.Accepted // what the ledger will remember of this version
}

// decide finds the first decision that matches the version, and carries it out.
func (u *update) decide() (decision, error) {
	f, err := u.gatherFacts()
	if err == nil && u.v.from != nil {
		err = u.narrowToOpenRuns(f)
	}
	if err != nil {
		return decision{}, err
	}
	d := decisions[slices.IndexFunc(decisions, func(d decision) bool { return d.when(f) })]
	if d.outcome == Unchanged {
		u.accepted = u.v.previous
		u.accepted.Stamp = u.v.file.Stamp
		return d, d.action(u)
	}
	awaits, err := recordSidecarUse(u.tx, u.v)
	if err != nil {
		return d, err
	}
	u.accepted = u.v.accepted()
	// Relabelling ends the wait for a sidecar, and an append does not start one.
	u.accepted.AwaitsSidecar = awaits && d.outcome != Relabelled && (d.outcome != Extended || f.awaitedSidecar)
	err = d.action(u)
	u.accepted.Drop = cmp.Or(u.accepted.Drop, u.v.drop.ID)
	return d, err
}

// gatherFacts also records a move, since the drop follows its file whatever is decided.
func (u *update) gatherFacts() (f facts, err error) {
	v, previous, labels := u.v, u.v.previous, u.v.labels()
	if u.duplicate, err = v.findDuplicate(u.tx); err != nil {
		return f, err
	}
	f = facts{
		untouched: v.untouched(), moved: v.moved, duplicate: u.duplicate != 0, laterSegment: v.offset > 0,
		wasDuplicate: previous.Duplicate, labelsFrozen: previous.LabelsFrozen, awaitedSidecar: previous.AwaitsSidecar,
		gainsCommit:  previous.Commit == "" && labels.Commit != "",
		labelChanged: v.sidecarChanged(v.parsed) || labeling.Contradicts(previous.SourceLabels[""], v.parsed.sourceLabels[""]),
		otherRun:     !strings.HasPrefix(labels.Commit, previous.Commit) || previous.RunKey != "" && labels.RunKey != previous.RunKey,
	}
	if u.drop, err = u.tx.LiveDrop(previous.Drop); u.drop == nil {
		return f, err
	}
	if u.previousParts, err = u.tx.Parts(u.drop.ID); err == nil && v.moved {
		err = u.tx.MoveDrop(u.drop.ID, v.drop.Path)
	}
	f.extendsDrop = v.appended() && !v.sidecarChanged(v.parsed) && v.startsWithDrop(u.drop)
	f.sameAsDrop, f.ownsDrop = u.drop.Identity == v.drop.Identity || u.drop.Identity == v.resumedIdentity, v.moved || u.drop.Path == v.drop.Path
	matches, matchErr := u.matchRuns()
	f.hasAllRuns, f.rewritesRun = len(u.lostParts()) == 0, len(matches) > 0
	return f, cmp.Or(err, matchErr)
}

func (u *update) keep() error          { return nil }
func (u *update) updateInPlace() error { return u.extend(u.drop) }
func (u *update) addSeparately() error { return u.add(nil) }
func (u *update) addOverDrop() error   { return u.add(u.drop) }

func (u *update) freezeLabels() error {
	u.accepted.LabelsFrozen = true
	return nil
}

func (u *update) shareDuplicate() error {
	u.accepted.Drop, u.accepted.Duplicate = u.duplicate, true
	return nil
}

// undoAndAdd takes the drop back, and stores the file as if it had come with these
// labels. That revives what the drop replaced, which may be a duplicate of the file.
func (u *update) undoAndAdd() (err error) {
	if u.predecessors, err = u.pair(u.drop.ID, u.previousParts); err != nil {
		return err
	}
	if err := u.tx.Undo(u.drop); err != nil {
		return err
	}
	if u.duplicate, err = u.v.findDuplicate(u.tx); err != nil || u.duplicate != 0 {
		return cmp.Or(err, u.shareDuplicate())
	}
	revived, err := u.tx.LiveDrop(u.drop.Previous)
	if err != nil {
		return err
	}
	return u.add(revived)
}

// accepted returns what the ledger must remember to recognise the next version.
func (v *Version) accepted() ledger.Accepted {
	hash := v.drop.Content.Hash
	if v.offset > 0 {
		hash = sha256.Sum256(v.content)
	}
	return ledger.Accepted{
		Stamp: v.file.Stamp, Hash: hash[:], Size: len(v.content), Offset: v.offset, Header: v.header, Checkpoint: v.checkpoint,
		SourceLabels: v.parsed.sourceLabels, Commit: v.labels().Commit, RunKey: v.labels().RunKey,
	}
}

// togetherWithin is how soon after a sidecar results count as having come with it.
const togetherWithin = 500 * time.Millisecond

// recordSidecarUse records that v uses its sidecars, and reports whether the
// sidecar that is meant for v is probably still to come.
//
// A runner that reuses names cannot replace results and sidecar at the same
// instant, so either may be seen beside the other's previous version. If a
// sidecar came after its results last time, it is expected to do so again.
func recordSidecarUse(tx *ledger.DropTx, v *Version) (awaits bool, err error) {
	if v.upload != "" {
		return false, nil
	}
	for _, name := range v.parsed.Sidecars {
		given, ours := v.parsed.sourceLabels[name]
		if !ours {
			given = v.parsed.sourceLabels[""]
		}
		if given.Commit == "" && given.RunKey == "" {
			continue // It is not written for each run.
		}
		stamp := v.file.Sidecars[name]
		lead := arrival(v.file.Stamp).Sub(arrival(stamp))
		use, err := tx.SidecarUse(name)
		switch {
		case err != nil:
			return false, err
		case use.Modified == stamp.Modified:
			awaits = awaits || use.Followed && lead > togetherWithin
		default:
			if err := tx.PutSidecarUse(name, ledger.SidecarUse{Modified: stamp.Modified, Followed: lead < 0 || v.untouched() && !v.moved}); err != nil {
				return false, err
			}
		}
	}
	return awaits, nil
}

// arrival is when a file came into the folder: a copy may keep an old modification time.
func arrival(s ledger.Stamp) time.Time { return time.Unix(0, cmp.Or(s.Changed, s.Modified)) }
