package page

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/profiles"
)

// frameHeight is that of a row of a flame graph, in pixels.
const frameHeight = 20

// A functionsView shows where the profiles of two sides differ.
type functionsView struct {
	// Diff is nil if the profiles do not suit the measure.
	*profiles.Diff
	Base, Head []compare.Profile
	Warnings   []string
	Rows       []functionRow
	Boxes      []flameBox
	Height     int
	// Open shows it unfolded.
	Open bool
}

type functionRow struct {
	Name, Caller, Base, Head string
	Change                   delta
}

type flameBox struct {
	Label, Title, Tone   string
	Left, Width, Opacity string
	Top                  int
}

func profileLink(p compare.Profile) string { return strings.TrimPrefix(api.ProfilesPath, "/") + p.ID }

// functionsOf returns nil unless both sides of a step have profiles.
func (s *Site) functionsOf(ctx context.Context, st *ledger.Step, open bool) (*functionsView, error) {
	found, err := s.Functions.Step(ctx, st)
	if found == nil {
		return nil, err
	}
	v := newFunctionsView(found.Diff, found.Base, found.Head, open)
	v.Warnings = found.Warnings
	return v, nil
}

func newFunctionsView(d *profiles.Diff, base, head []compare.Profile, open bool) *functionsView {
	v := &functionsView{Diff: d, Base: base, Head: head, Open: open}
	if d == nil {
		return v
	}
	change := func(base, head float64) delta {
		c := delta{minus(d.Change(base, head)), better}
		if head > base {
			c.Tone = worse
		}
		return c
	}
	for _, f := range d.Functions {
		row := functionRow{f.Name, f.Caller, d.Cost(f.Base), d.Cost(f.Head), change(f.Base, f.Head)}
		// A share also falls because another has risen, which makes nothing better.
		if d.Basis == profiles.Share {
			row.Change.Tone = ""
		}
		v.Rows = append(v.Rows, row)
	}
	var largest float64
	for _, f := range d.Frames {
		// Where nothing has changed by a tenth of the whole, noise must not get the full colour.
		largest = max(largest, math.Abs(f.Head-f.Base), max(f.Base, f.Head)/10)
	}
	for _, f := range d.Frames {
		c, strength := change(f.Base, f.Head), math.Abs(f.Head-f.Base)/largest
		box := flameBox{
			Label: profiles.ShortName(f.Name), Title: fmt.Sprintf("%s\n%s → %s (%s)", f.Name, d.Cost(f.Base), d.Cost(f.Head), c.Text), Top: f.Depth * frameHeight,
			Left: fmt.Sprintf("%.3f%%", 100*f.Left), Width: fmt.Sprintf("%.3f%%", 100*f.Width), Opacity: "0.16",
		}
		if d.Counts(f.Base, f.Head) {
			box.Tone, box.Opacity = c.Tone, fmt.Sprintf("%.2f", 0.12+0.33*strength)
		}
		if f.Width < 0.02 {
			box.Label = ""
		}
		v.Boxes, v.Height = append(v.Boxes, box), max(v.Height, box.Top+frameHeight)
	}
	return v
}
