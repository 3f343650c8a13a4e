package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/judge/explain"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/selector"
	"github.com/benchtail/benchtail/exporter/series"
	"github.com/benchtail/benchtail/parsers/result"
)

// maxExplained limits the tracks of one reply, since each is judged anew.
const maxExplained = 20

func (s *Server) explainer() explain.Explainer {
	return explain.Explainer{Ledger: s.Ledger, Config: s.Config, History: s.History, Triage: s.Triage}
}

// withLabels returns those of tracks that have the labels among a request's parameters. Pull
// requests count only where the branch is named.
func withLabels(r *http.Request, tracks []*ledger.Track) []*ledger.Track {
	labels := map[string]string{}
	for name := range r.URL.Query() {
		labels[name] = r.URL.Query().Get(name)
	}
	wanted := selector.Equal(labels)
	return slices.DeleteFunc(slices.Clone(tracks), func(t *ledger.Track) bool {
		return !wanted.Track(&t.Track) || ledger.IsPullRequest(t.Branch) && labels[series.Branch] == ""
	})
}

func (s *Server) sensitivity(w http.ResponseWriter, r *http.Request) error {
	rows, err := s.explainer().Sensitivity(r.Context(), withLabels(r, s.Ledger.Tracks()))
	if err != nil {
		writeFailure(w, r, err)
		return nil
	}
	reply, now := api.Sensitivity{Tracks: []api.TrackNoise{}, Advice: explain.Advice(rows)}, time.Now()
	for _, row := range rows {
		wire := api.TrackNoise{
			Track: api.NewTrack(row.Track.Track), Sensitivity: row.Sensitivity, Noise: row.Noise,
			SharedNoise: row.SharedNoise, WithinRun: row.WithinRun, Flaky: row.Flaky, Remedy: string(row.Remedy),
		}
		if m := s.Ledger.MuteOf(&row.Track.Track, now); m != nil {
			wire.MuteID = m.ID.String()
		}
		reply.Tracks = append(reply.Tracks, wire)
	}
	writeJSON(w, http.StatusOK, reply)
	return nil
}

// stepsNamed returns the step with an id, or the steps of the incident with it.
func (s *Server) stepsNamed(id string) []*ledger.Step {
	id = s.Ledger.ResolveIncident(id)
	return slices.DeleteFunc(slices.Clone(s.Ledger.Steps()), func(step *ledger.Step) bool {
		return step.ID.String() != id && (step.Incident.String() != id || step.State == ledger.StateRetired)
	})
}

func (s *Server) why(w http.ResponseWriter, r *http.Request) error {
	var (
		reply  api.Explanations
		target = r.FormValue("target")
		now    = time.Now()
		whyNot = s.explainer().Steps(now)
	)
	for _, step := range s.stepsNamed(target) {
		why := cmp.Or(whyNot(step), fmt.Sprintf("It alerts now, in incident %s.", step.Incident))
		reply.Explanations = append(reply.Explanations, api.Explanation{Track: api.NewTrack(s.Ledger.Track(step.Track).Track), StepID: step.ID.String(), Why: []string{why}})
	}
	tracks := withLabels(r, s.Ledger.TracksOf(target))
	// Totals come first, and the newest track speaks for those that it continues.
	slices.Reverse(tracks)
	slices.SortStableFunc(tracks, func(a, b *ledger.Track) int {
		return cmp.Compare(len(strings.TrimPrefix(a.Phase, result.TotalPhase)), len(strings.TrimPrefix(b.Phase, result.TotalPhase)))
	})
	for n := 0; len(tracks) > 0 && n < maxExplained; n++ {
		t := tracks[0]
		in, err := s.Triage.Inspect(r.Context(), t)
		if err != nil {
			writeFailure(w, r, err)
			return nil
		}
		reply.Explanations = append(reply.Explanations, api.Explanation{Track: api.NewTrack(t.Track), Why: s.explainer().Track(t, in, now)})
		tracks = slices.DeleteFunc(tracks[1:], func(other *ledger.Track) bool { return in.Series != nil && slices.Contains(in.Series.Tracks, other) })
	}
	if reply.Omitted = len(tracks); len(reply.Explanations) == 0 {
		writeError(w, http.StatusNotFound, fmt.Sprintf("%q is no step, incident or workload with those labels: see benchtail steps and benchtail sensitivity", target))
		return nil
	}
	writeJSON(w, http.StatusOK, reply)
	return nil
}
