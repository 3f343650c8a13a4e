package web

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

const reparsePageTime = time.Second

func (s *Server) reparse(w http.ResponseWriter, r *http.Request) {
	var q api.Reparse
	if !readJSON(w, r, &q) {
		return
	}
	if q.Suite != "" && !slices.ContainsFunc(s.Ledger.Runs(), func(run *ledger.Run) bool { return run.Suite == q.Suite }) {
		writeError(w, http.StatusNotFound, fmt.Sprintf("there is no suite %q", q.Suite))
		return
	}
	reply, err := s.reparsePage(r, q)
	if err == nil && reply.Next == 0 && !q.DryRun {
		err = s.rejudge(r)
	}
	if err != nil {
		writeFailure(w, r, err)
		return
	}
	writeJSON(w, http.StatusOK, reply)
}

func (s *Server) reparsePage(r *http.Request, q api.Reparse) (reply api.Reparsed, err error) {
	reply = api.Reparsed{Drops: []api.ReparsedDrop{}, Next: q.After}
	for began := time.Now(); time.Since(began) < reparsePageTime; reply.Read++ {
		done, err := s.Ingester.ReparseNext(r.Context(), ledger.DropID(reply.Next), q.Suite, q.DryRun, time.Now())
		if reply.Next = int64(done.Drop); err != nil || reply.Next == 0 {
			return reply, err
		}
		if done.Err != nil {
			reply.Drops = append(reply.Drops, api.ReparsedDrop{Path: done.Path, Cause: done.Err.Error()})
		} else if done.Added+done.Withdrawn > 0 {
			reply.Drops = append(reply.Drops, api.ReparsedDrop{Path: done.Path, Added: done.Added, Withdrawn: done.Withdrawn})
		}
	}
	reply.Remaining, err = s.Ingester.DropsAfter(r.Context(), ledger.DropID(reply.Next), q.Suite)
	return reply, err
}
