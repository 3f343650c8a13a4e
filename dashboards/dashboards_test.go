package dashboards_test

import (
	"encoding/json"
	"image"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/dashboards"
	"github.com/benchtail/benchtail/exporter/series"
)

// A board is the part of a dashboard's JSON that the tests read.
type board struct {
	UID string
	// Panels includes the panels inside collapsed rows, but not the rows themselves.
	Panels     []panel
	rows       []panel
	Templating struct {
		List []struct {
			Name, Type, Query string
			SkipURLSync       bool
			Refresh           int
			Datasource        datasource
		}
	}
	Annotations struct {
		List []struct {
			Name       string
			Datasource datasource
			Target     target
		}
	}
	raw []byte
}

type panel struct {
	ID                       int
	Type, Title, Description string
	Panels                   []panel
	Datasource               datasource
	GridPos                  struct{ X, Y, W, H int }
	Targets                  []target
	FieldConfig              struct {
		Defaults struct{ Unit, NoValue string }
	}
}

type target struct {
	RefID, Expr, Interval string
	Instant, Range        bool
}

type datasource struct{ UID string }

// everyOption turns on everything optional in the dashboards.
var everyOption = dashboards.Options{CommitURL: "https://example.org/repo/commit/{commit}"}

func files(t *testing.T, o dashboards.Options, ext string) []dashboards.File {
	t.Helper()
	all, err := dashboards.Files(o)
	if err != nil {
		t.Fatal(err)
	}
	all = slices.DeleteFunc(all, func(f dashboards.File) bool { return path.Ext(f.Path) != ext })
	if len(all) == 0 {
		t.Fatalf("no %s file was generated", ext)
	}
	return all
}

func eachBoard(t *testing.T, test func(t *testing.T, b board)) {
	t.Helper()
	for _, f := range files(t, everyOption, ".json") {
		b := board{raw: f.Data}
		if err := json.Unmarshal(f.Data, &b); err != nil {
			t.Fatalf("%s: %v", f.Path, err)
		}
		for _, p := range b.Panels {
			if p.Type == "row" {
				b.rows, b.Panels = append(b.rows, p), append(b.Panels, p.Panels...)
			}
		}
		b.Panels = slices.DeleteFunc(b.Panels, func(p panel) bool { return p.Type == "row" })
		if len(b.Panels) == 0 {
			t.Fatalf("%s has no panels", f.Path)
		}
		t.Run(b.UID, func(t *testing.T) { test(t, b) })
	}
}

func TestPanelsAreComplete(t *testing.T) {
	eachBoard(t, func(t *testing.T, b board) {
		ids := map[int]bool{0: true}
		for _, p := range slices.Concat(b.rows, b.Panels) {
			if ids[p.ID] {
				t.Errorf("%q: id %d is missing or taken", p.Title, p.ID)
			}
			ids[p.ID] = true
		}
		for _, p := range b.Panels {
			refIDs := map[string]bool{"": true}
			for _, q := range p.Targets {
				if refIDs[q.RefID] {
					t.Errorf("%q: refId %q is missing or taken", p.Title, q.RefID)
				}
				refIDs[q.RefID] = true
			}

			for what, text := range map[string]string{
				"title":        p.Title,
				"description":  p.Description,
				"unit":         p.FieldConfig.Defaults.Unit,
				"no-data text": p.FieldConfig.Defaults.NoValue,
			} {
				if text == "" {
					t.Errorf("panel %d has no %s", p.ID, what)
				}
			}
		}
	})
}

func TestPanelsFitTheGrid(t *testing.T) {
	const gridWidth = 24
	eachBoard(t, func(t *testing.T, b board) {
		var taken []image.Rectangle
		for _, p := range slices.Concat(b.rows, b.Panels) {
			g := p.GridPos
			r := image.Rect(g.X, g.Y, g.X+g.W, g.Y+g.H)
			if r.Empty() || r.Max.X > gridWidth || slices.ContainsFunc(taken, r.Overlaps) {
				t.Errorf("%q at %v is empty, off the grid or over another panel", p.Title, r)
			}
			taken = append(taken, r)
		}
	})
}

// The SDK writes "" for an enum that was not set, which Grafana does not take
// as the default.
func TestNoEmptyEnums(t *testing.T) {
	freeText := []string{"icon", "tooltip"} // These fields of a link may be empty.
	eachBoard(t, func(t *testing.T, b board) {
		for line := range strings.Lines(string(b.raw)) {
			key, empty := strings.CutSuffix(strings.Trim(line, " ,\n"), `: ""`)
			if empty && !slices.Contains(freeText, strings.Trim(key, `"`)) {
				t.Errorf("%s is empty", key)
			}
		}
	})
}

func TestCommitURL(t *testing.T) {
	eachBoard(t, func(t *testing.T, b board) {
		showsCommits := b.UID != series.PipelineDashboard
		if got := strings.Contains(string(b.raw), `"https://example.org/repo/commit/${__`); got != showsCommits {
			t.Errorf("links to commits: %v, want %v", got, showsCommits)
		}
	})
	for _, bad := range []string{"https://example.org/repo", "example.org/{commit}", "https://exa mple.org/{commit}"} {
		if _, err := dashboards.Files(dashboards.Options{CommitURL: bad}); err == nil || !strings.Contains(err.Error(), bad) {
			t.Errorf("CommitURL %q: got %v, want an error that names it", bad, err)
		}
	}
}
