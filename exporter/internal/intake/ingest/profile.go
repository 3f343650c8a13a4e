package ingest

import (
	"cmp"
	"context"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/intake/labeling"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/profiles"
	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/parsers/result"
)

// A ProfileFile is a profile that has been read.
type ProfileFile struct {
	*profiles.Profile
	// Labels are those that an upload, a sidecar or a path pattern gives it. It gets no
	// defaults, since its results may name labels of their own.
	Labels result.Labels
}

func isProfile(name string, data *io.SectionReader) bool {
	return !namedAsResult(name) && !namedAsReadme(name) && !namedAsDocument(name) && profiles.Is(name, data)
}

// IsProfile reports whether a file is a profile, whole or broken.
func (r *Reader) IsProfile(in Input) (is bool) {
	_ = r.snapshotAlone(in).visit(in.Name, func(data *io.SectionReader) error { // A file that cannot be opened is none.
		is = isProfile(in.Name, data)
		return nil
	})
	return is
}

// readProfile parses and labels a profile that [Reader.open] has kept in files.
func (r *Reader) readProfile(in Input, files *snapshot) (*ProfileFile, error) {
	p, err := profiles.Parse(in.Name, files.data[in.Name], profiles.Limit{MiB: r.limits.ProfileMiB, Reserve: files.meter.reserve})
	if err != nil {
		return nil, err
	}
	sidecars, err := labeling.Sidecars(files, in.Name)
	if err != nil {
		return nil, err
	}
	labels, err := r.labeler.Given(in.dropPaths(), append([]labeling.Source{{Name: labeling.FromUpload, Labels: in.Given}}, sidecars...))
	if err = cmp.Or(err, r.check(&result.Run{Labels: labels})); err != nil {
		return nil, inFile(in.Name, err)
	}
	return &ProfileFile{p, labels}, nil
}

// prepareProfile takes the place of the stages from previous.go to parse.go.
func (v *Version) prepareProfile() {
	if v.profile, v.err = v.reader.readProfile(v.input, v.files); v.err == nil {
		v.drop.Content, v.err = ledger.Compress(v.content, 0, v.files.meter.reserve)
		v.err = inFile(v.input.Name, v.err)
	}
	v.file.Sidecars = maps.Clone(v.files.stamps)
	delete(v.file.Sidecars, v.input.Name)
}

// place returns where v would lie if unpacked. Each upload is a folder of its own.
func (v *Version) place(now time.Time) ledger.Place {
	folder, name := path.Split(v.input.unpacked(v.input.Name))
	if v.upload != "" {
		// Two levels, so that the folder above an upload is not the drop folder.
		return ledger.Place{Folder: uploadPrefix + "/" + v.upload + "/" + folder, Name: name, Modified: now.UnixMilli()}
	}
	return ledger.Place{Folder: folder, Name: name, Modified: time.Unix(0, v.file.Stamp.Modified).UnixMilli()}
}

// storeProfile gives a profile to the nearest run so far. [offerRun] moves it if a
// nearer one comes, so the order of arrival does not matter.
func (in *Ingester) storeProfile(ctx context.Context, v *Version, now time.Time) (Report, error) {
	report := Report{Name: v.input.Name, Outcome: Profile}
	err := in.ledger.Update(ctx, now, func(tx *ledger.DropTx) error {
		p, err := tx.PutProfile(v.place(now), v.profile.Labels, v.drop.Content)
		if err != nil {
			return err
		}
		candidates, err := tx.RunFilesNear(p.Place)
		if err != nil {
			return err
		}
		for _, run := range in.ledger.Runs() {
			if selector.Commit(p.Labels.Commit).Matches(run.Commit) {
				candidates = append(candidates, ledger.RunFile{Run: run.ID, Place: ledger.Place{Modified: run.ArrivedAt.UnixMilli()}})
			}
		}
		if err := attach(tx, &p, candidates...); err != nil {
			return err
		}
		if p.Run == 0 {
			report.Warnings = []string{"no run has this profile yet: it waits for results of its upload, or of its commit"}
		}
		if v.upload != "" {
			return nil
		}
		return tx.PutFile(v.input.Name, v.file)
	})
	in.log.Debug("Read a profile", "file", report.Name, "warnings", report.Warnings)
	return report, err
}

// offerRun gives a result file's run the profiles to which it is the nearest.
func offerRun(tx *ledger.DropTx, at ledger.Place, drop ledger.DropID) error {
	file, err := tx.PutRunFile(at, drop)
	if err != nil || file.Run == 0 {
		return err
	}
	near, err := tx.ProfilesNear(file)
	for i := 0; err == nil && i < len(near); i++ {
		err = attach(tx, &near[i], file)
	}
	return err
}

// attach moves p to the nearest of some files' runs, unless its own is nearer. In a
// tie the later wins, which is the same file under new labels.
func attach(tx *ledger.DropTx, p *ledger.Profile, files ...ledger.RunFile) error {
	was := *p
	if p.Run != 0 && tx.Run(p.Run).Empty() {
		p.Run = 0
	}
	for _, f := range files {
		if d, ok := distance(p, f, tx.Run(f.Run)); ok && (p.Run == 0 || d <= p.Distance) {
			p.Run, p.Distance = f.Run, d
		}
	}
	if p.Run == was.Run && p.Distance == was.Distance {
		return nil
	}
	return tx.AttachProfile(p.ID, p.Run, p.Distance)
}

// distance ranks a result file for a profile: first by where it lies, then by labels,
// and among equals by how far apart they were written. It fails for an unrelated one.
func distance(p *ledger.Profile, f ledger.RunFile, run *ledger.Run) (_ int64, ok bool) {
	const (
		folderAbove, sameJob, otherJob = 2, 3, 4
		timeBits                       = 48
	)
	rank := profiles.Distance(p.Path(), f.Path())
	beside := f.Name != "" && rank <= folderAbove && strings.HasPrefix(p.Folder, f.Folder)
	switch fits := agrees(p.Labels, run.Labels); {
	case run.Empty():
		return 0, false
	// In the drop folder, labels may be those of a sidecar that is yet to be overwritten.
	case beside && (fits || !strings.HasPrefix(p.Folder, uploadPrefix)):
	case !fits || p.Labels.Commit == "":
		return 0, false
	case p.Labels.RunKey == run.RunKey:
		rank = sameJob
	default:
		rank = otherJob
	}
	return int64(rank)<<timeBits + min(max(p.Modified-f.Modified, f.Modified-p.Modified), 1<<timeBits-1), true
}

// agrees reports whether a run has the labels that a profile was given.
func agrees(given, run result.Labels) bool {
	pairs := [][2]string{{given.Suite, run.Suite}, {given.Branch, run.Branch}, {given.Toolchain, run.Toolchain}, {given.Machine, run.Machine}}
	return (given.Commit == "" || selector.Commit(given.Commit).Matches(run.Commit)) &&
		!slices.ContainsFunc(pairs, func(pair [2]string) bool { return pair[0] != "" && pair[0] != pair[1] })
}
