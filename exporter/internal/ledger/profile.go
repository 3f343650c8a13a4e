package ledger

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"

	"github.com/benchtail/benchtail/parsers/result"
)

// A ProfileID identifies a profile.
type ProfileID int64

func (id ProfileID) String() string { return "p" + strconv.FormatInt(int64(id), 10) }

// ParseProfileID returns the id that a text such as p12 names, or 0.
func ParseProfileID(text string) ProfileID {
	n, _ := strconv.ParseInt(strings.TrimPrefix(text, "p"), 10, 64) // No profile has the id that a failure gives.
	return ProfileID(n)
}

// A Place is where and when a file was written.
type Place struct {
	// Folder ends in a slash, or is empty for the top of the drop folder.
	Folder, Name string
	// Modified is in Unix milliseconds.
	Modified int64
}

// Path returns the file's folder and name together.
func (p Place) Path() string { return p.Folder + p.Name }

func (p Place) parent() string {
	parent, _ := path.Split(strings.TrimSuffix(p.Folder, "/"))
	return parent
}

// A Profile is one version of a profile's file.
type Profile struct {
	ID ProfileID
	Place
	Size int
	// Labels are only those that were given to it.
	Labels result.Labels
	// Run is 0 while it has none. Distance is how far it is from that run, as package ingest counts.
	Run      RunID
	Distance int64
}

const profileColumnNames = `id, folder, name, modified, size, labels, run_id, distance`

func profileColumns(p *Profile) []any {
	return []any{&p.ID, &p.Folder, &p.Name, &p.Modified, &p.Size, fromJSON{&p.Labels}, &p.Run, &p.Distance}
}

// commitKey is equal for a commit and its shortest form.
func commitKey(commit string) string { return fmt.Sprintf("%.4s", commit) }

// PutProfile stores a profile, and returns it as stored. One that is there already
// keeps its run, and its labels if they name a commit: its sidecar may have moved on.
func (tx *DropTx) PutProfile(at Place, labels result.Labels, c Content) (Profile, error) {
	if err := tx.exec(`INSERT INTO profiles VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, 0)
		ON CONFLICT DO UPDATE SET labels = excluded.labels, commit_key = excluded.commit_key WHERE commit_key = ''`,
		at.Folder, at.parent(), at.Name, at.Modified, c.Hash[:], c.Size, toJSON{labels}, commitKey(labels.Commit), toMillis(tx.now)); err != nil {
		return Profile{}, err
	}
	const same = `FROM profiles WHERE folder = ?1 AND name = ?2 AND modified = ?3 AND content = ?4`
	if err := tx.exec(`INSERT OR IGNORE INTO profile_contents SELECT content, ?5 `+same+` AND NOT expired`,
		at.Folder, at.Name, at.Modified, c.Hash[:], c.compressed); err != nil {
		return Profile{}, err
	}
	return first(tx.ctx, tx.db, profileColumns, `SELECT `+profileColumnNames+` `+same, at.Folder, at.Name, at.Modified, c.Hash[:])
}

// AttachProfile makes a profile one of a run's.
func (tx *DropTx) AttachProfile(id ProfileID, run RunID, distance int64) error {
	return tx.exec(`UPDATE profiles SET run_id = ?, distance = ? WHERE id = ?`, run, distance, id)
}

// CarryProfiles gives the profiles and files of a run to the one that takes its place.
func (tx *DropTx) CarryProfiles(from, to RunID) error {
	if err := tx.exec(`UPDATE OR REPLACE run_files SET run_id = ? WHERE run_id = ?`, to, from); err != nil {
		return err
	}
	return tx.exec(`UPDATE profiles SET run_id = ? WHERE run_id = ? AND NOT expired`, to, from)
}

// A RunFile is a result file, and the newest run that it gave.
type RunFile struct {
	Place
	Run RunID
}

// PutRunFile records where a drop's file lies. The run is 0 if the drop has none.
func (tx *DropTx) PutRunFile(at Place, drop DropID) (RunFile, error) {
	run, err := first(tx.ctx, tx.db, oneColumn[RunID], `SELECT run_id FROM drop_parts JOIN parts ON parts.id = part_id JOIN runs ON runs.id = run_id
		WHERE drop_id = ? AND results + retracted > 0 ORDER BY time DESC, part_id DESC LIMIT 1`, drop)
	if run == 0 {
		return RunFile{}, err
	}
	return RunFile{at, run}, tx.exec(`INSERT OR REPLACE INTO run_files VALUES (?, ?, ?, ?)`, at.Folder, at.Name, run, at.Modified)
}

// RunFilesNear returns the result files in a profile's folder and in the one above, in order of run.
func (tx *DropTx) RunFilesNear(at Place) ([]RunFile, error) {
	return collect(tx.ctx, tx.db, func(f *RunFile) []any { return []any{&f.Folder, &f.Name, &f.Modified, &f.Run} },
		`SELECT folder, name, modified, run_id FROM run_files WHERE folder IN (?, ?) ORDER BY run_id`, at.Folder, at.parent())
}

// ProfilesNear returns the profiles in a result file's folder and in those right below,
// and those that may be of its commit.
func (tx *DropTx) ProfilesNear(f RunFile) ([]Profile, error) {
	const profiles = `SELECT ` + profileColumnNames + ` FROM profiles WHERE NOT expired AND `
	return collect(tx.ctx, tx.db, profileColumns, profiles+`folder = ?1 UNION `+profiles+`parent = ?1 UNION `+profiles+`commit_key = ?2 AND ?2 != ''`,
		f.Folder, commitKey(tx.Run(f.Run).Commit))
}

// Profiles returns a run's profiles: the last version of each file, and equal ones once.
// A run that is withdrawn or wholly retracted has none.
func (l Results) Profiles(ctx context.Context, run *Run) ([]Profile, error) {
	if run.Results == 0 {
		return nil, nil
	}
	return collect(ctx, l.readers, profileColumns, `SELECT `+profileColumnNames+` FROM profiles WHERE id IN (
		SELECT min(id) FROM profiles WHERE id IN (SELECT max(id) FROM profiles WHERE run_id = ? AND NOT expired GROUP BY folder, name) GROUP BY content)
		ORDER BY name, id`, run.ID)
}

// ProfileFile returns the name and bytes of a profile, or no bytes if it has expired or no run has it.
func (l Results) ProfileFile(ctx context.Context, id ProfileID) (name string, data []byte, err error) {
	type row struct {
		name   string
		run    RunID
		packed []byte
	}
	r, err := first(ctx, l.readers, func(r *row) []any { return []any{&r.name, &r.run, &r.packed} },
		`SELECT name, run_id, data FROM profiles JOIN profile_contents ON hash = content WHERE id = ? AND NOT expired`, id)
	if runs := l.Runs(); r.run == 0 || int(r.run) > len(runs) || runs[r.run-1].Results == 0 {
		return "", nil, err
	}
	data, err = zstd.DecodeTo(nil, r.packed)
	return r.name, data, err
}
