package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/judge/gather"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

func (s *Server) runs(w http.ResponseWriter, r *http.Request) {
	limit, err := parseLimit(r)
	if err != nil {
		writeError(w, http.StatusBadRequest, err.Error())
		return
	}
	rejections, err := s.Ledger.Rejections(r.Context())
	strays, straysErr := s.Ledger.StrayFiles(r.Context())
	notes, notesErr := s.Ledger.Notes(r.Context())
	if err := cmp.Or(err, straysErr, notesErr); err != nil {
		writeError(w, http.StatusInternalServerError, err.Error())
		return
	}

	reply := api.Runs{Runs: []api.Run{}, Rejected: []api.Rejection{}, Stray: []string{}}
	runs := s.Ledger.Runs()
	shards := gather.CountShards(runs, notes)
	for _, run := range runs {
		if run.Results > 0 {
			wire := wireRun(run)
			wire.Warnings, wire.ShardsArrived, wire.Shards = notes[run.ID].Warnings, shards[run.ID].Arrived, shards[run.ID].Of
			reply.Runs = append(reply.Runs, wire)
		}
	}
	slices.SortStableFunc(reply.Runs, func(a, b api.Run) int { return a.Time.Compare(b.Time) })
	if reply.Total = len(reply.Runs); limit > 0 && limit < reply.Total {
		reply.Runs = reply.Runs[reply.Total-limit:]
	}
	for _, rejection := range rejections {
		reply.Rejected = append(reply.Rejected, api.Rejection{Path: rejection.Path, Cause: rejection.Cause, RejectedAt: rejection.At})
	}
	for _, file := range strays {
		reply.Stray = append(reply.Stray, file.Path)
	}
	writeJSON(w, http.StatusOK, reply)
}

func wireRun(run *ledger.Run) api.Run {
	return api.Run{
		ID: run.ID.String(), Suite: run.Suite, Branch: run.Branch, Commit: run.Commit, Toolchain: run.Toolchain,
		Machine: run.Machine, Tag: run.Tag, URL: run.URL, Results: run.Results, Retracted: run.Retracted,
		Subject: run.Subject, SharedHardware: run.SharedHardware, Details: run.DetailMap(),
		Time: time.UnixMilli(run.Time).UTC(), ArrivedAt: run.ArrivedAt.UTC().Truncate(time.Millisecond),
	}
}
