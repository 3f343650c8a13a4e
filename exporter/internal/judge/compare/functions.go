package compare

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/profiles"
	"github.com/benchtail/benchtail/parsers/result"
)

// A Profile is one of a side's profiles.
type Profile struct {
	// ID is empty for a local file.
	ID   string `json:"profile_id,omitempty"`
	Name string `json:"name"`
}

const (
	// maxDiffs is how many lists of functions a comparison has, and maxTried how many rows are tried for them.
	maxDiffs, maxTried = 5, 50
)

// ReadProfiles reads a side's profiles. One that cannot be read gives a warning,
// since the results stand without it.
func ReadProfiles(list []Profile, read func(Profile) (*profiles.Profile, error)) (set profiles.Set, warnings []string) {
	const maxWarnings = 3
	for _, p := range list {
		if err := set.Add(func() (*profiles.Profile, error) { return read(p) }); err != nil && len(warnings) < maxWarnings {
			warnings = append(warnings, fmt.Sprintf("left out the profile %s: %v", p.Name, err))
		}
	}
	return set, warnings
}

// AddFunctions lists the functions behind the worst rows of each head against the base,
// where both have profiles. The sides are those of the report. It fails only if ctx ends.
func (r *Report) AddFunctions(ctx context.Context, sides []Side, read func(Profile) (*profiles.Profile, error)) error {
	load := func(side int) profiles.Set {
		set, warnings := ReadProfiles(sides[side].Profiles, read)
		r.Warnings = append(r.Warnings, warnings...)
		return set
	}
	base := sync.OnceValue(func() profiles.Set { return load(0) })
	for i := range r.againstBase() {
		c := &r.Comparisons[i]
		if len(sides[0].Profiles) == 0 || len(sides[c.Head].Profiles) == 0 {
			continue
		}
		peers := sides[0].workloads()
		if others := sides[c.Head].workloads(); len(others) > len(peers) {
			peers = others
		}
		if c.Profiles = diffs(ctx, c.Rows, peers, base(), load(c.Head)); c.Profiles == nil {
			r.Warnings = append(r.Warnings, fmt.Sprintf("the profiles of %s and %s have no kind of samples in common", sides[0].Name, sides[c.Head].Name))
		}
	}
	return ctx.Err()
}

func (s Side) workloads() []profiles.Workload {
	tracks := make([]result.Track, len(s.Series))
	for i := range s.Series {
		tracks[i] = s.Series[i].Track
	}
	return profiles.Workloads(tracks)
}

func diffs(ctx context.Context, rows []Row, peers []profiles.Workload, base, head profiles.Set) (found []*profiles.Diff) {
	for _, row := range rows[:min(len(rows), maxTried)] {
		if len(found) == maxDiffs || row.Verdict == Unchanged && len(found) > 0 || ctx.Err() != nil {
			break
		} else if row.Base == nil || row.Head == nil {
			continue
		}
		d := profiles.Compare(base, head, profiles.Subject{
			Key:  result.Key{Group: row.Group, Workload: row.Workload, Phase: row.Phase, Measure: row.Measure},
			Unit: row.Unit, Base: row.Base.Value, Head: row.Head.Value, Peers: peers,
		})
		if d == nil {
			continue
		}
		// Rows may share a part of the profile. It is listed once, per operation if any of them allows.
		same := slices.IndexFunc(found, func(other *profiles.Diff) bool {
			return other.Group == d.Group && other.Workload == d.Workload && other.Under == d.Under && other.SampleType == d.SampleType
		})
		if same < 0 {
			found = append(found, d)
		} else if d.Basis == profiles.PerOperation && found[same].Basis != d.Basis {
			found[same] = d
		}
	}
	if found == nil {
		if d := profiles.Compare(base, head, profiles.Subject{}); d != nil {
			found = append(found, d)
		}
	}
	return found
}

func functionTable(d *profiles.Diff) table {
	t := table{columns: []column{
		{title: "Function", names: true}, {title: "Base", numbers: true}, {title: "Head", numbers: true}, {title: "Change", numbers: true},
		{title: "Called under", names: true},
	}}
	for _, f := range d.Functions {
		t.rows = append(t.rows, []string{f.Name, d.Cost(f.Base), d.Cost(f.Head), d.Change(f.Base, f.Head), f.Caller})
	}
	return t.withoutEmptyColumns()
}

func writeFunctions(b *strings.Builder, c Comparison) {
	for _, d := range c.Profiles {
		fmt.Fprintf(b, "\nFunctions of %s\n%s\n", display.Printable(d.Subject()), display.Printable(d.Explanation()))
		if writeText(b, functionTable(d), len(d.Functions)); len(d.Functions) == 0 {
			b.WriteString("None has changed by more than sampling explains.\n")
		}
	}
}

func functionBlocks(c Comparison) (blocks []block) {
	for _, d := range c.Profiles {
		b := tableBlock(summary, functionTable(d))
		b.before = fmt.Sprintf("#### Functions of %s\n\n%s\n\n%s", code(d.Subject()), prose(d.Explanation()), b.before)
		blocks = append(blocks, b)
	}
	return blocks
}
