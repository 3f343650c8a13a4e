package page

import (
	"net/http"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/history"
	"github.com/benchtail/benchtail/exporter/internal/judge/explain"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

const tracksPerPage = 50

// A coverage says how well the workloads of a suite are watched.
type coverage struct {
	// Sensitivity is their median, or 0 if none is known. Unjudged counts those with too few runs to have one.
	Sensitivity float64
	Unjudged    int
}

// coverageOf leaves out tracks that are ignored or have ended, since nothing is expected of them.
func (s *Site) coverageOf(tracks []*ledger.Track, live history.Liveness) (c coverage) {
	judged, known := map[string]bool{}, []float64(nil)
	for _, t := range tracks {
		state, judging := s.Ledger.State(t.ID), s.Config.JudgingOf(&t.Track, s.Ledger.MeasureOf(t).Better)
		if judging.Ignore || judging.OneOff || !state.Judged() || live.End(t, state.LastRun) != history.Never {
			continue
		}
		// A level of 0 is judged, though no percentage of it can be given.
		name := workloadName(t.Key)
		if judged[name] = judged[name] || state.Sensitivity > 0 || state.Newest == 0; state.Sensitivity > 0 {
			known = append(known, state.Sensitivity)
		}
	}
	for _, is := range judged {
		if !is {
			c.Unjudged++
		}
	}
	if slices.Sort(known); known != nil {
		c.Sensitivity = known[len(known)/2]
	}
	return c
}

type sensitivityRow struct {
	explain.Row
	Muted bool
}

// sensitivity ranks the tracks of a suite by the smallest regression that would alert.
func (s *Site) sensitivity(r *http.Request) (view, error) {
	name := r.URL.Query().Get("name")
	runs := where(s.Ledger.Runs(), func(run *ledger.Run) bool { return run.Suite == name && run.Results > 0 })
	if len(runs) == 0 {
		return view{}, notFound("suite", name)
	}
	body := struct {
		Name   string
		Search search
		Branch choice
		Advice []string
		Rows   []sensitivityRow
		Pager  pager
		// Runners reports that the tracks are of several toolchains or machines.
		Runners bool
	}{Name: name, Search: searchOf(r), Branch: s.chooseBranch(r, runs)}
	rows, err := s.Explainer.Sensitivity(r.Context(), where(s.Ledger.Tracks(), func(t *ledger.Track) bool {
		return t.Suite == name && t.Branch == body.Branch.Value && body.Search.matches(display.Track(t.Track), t.Measure, t.Toolchain, t.Machine)
	}))
	body.Advice, body.Runners = explain.Advice(rows), len(where(rows, func(row explain.Row) bool { return row.Runner() != rows[0].Runner() })) > 0
	rows, body.Pager = paginate(r, rows, tracksPerPage)
	for _, row := range rows {
		body.Rows = append(body.Rows, sensitivityRow{row, s.Ledger.MuteOf(&row.Track.Track, time.Now()) != nil})
	}
	return view{template: "sensitivity", Title: "Sensitivity of " + name, Section: "suites", Body: body}, err
}
