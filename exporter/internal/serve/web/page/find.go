package page

import (
	"regexp"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/display"
	"github.com/benchtail/benchtail/exporter/internal/selector"
)

var incidentOrStepID = regexp.MustCompile(`^[is]\d+$`)

// finds reports whether a search finds an incident: by an id, by a range or a commit of one, or by words.
func (s *Site) finds(q search, in incident) bool {
	text := strings.ToLower(string(q))
	if text == "" {
		return true
	}
	if incidentOrStepID.MatchString(text) {
		// A workload may be named like an id.
		return s.Ledger.ResolveIncident(text) == in.ID.String() || slices.ContainsFunc(in.steps, func(st step) bool {
			return st.ID.String() == text || strings.EqualFold(st.Of.Workload, text)
		})
	}
	about := map[[2]string]string{} // the words of each range's commits, which many steps share
	for _, st := range in.steps {
		base, commit := s.Ledger.Commits(st.Step)
		if selector.IsRange(text, base, commit) {
			return true
		}
		key := [2]string{base, commit}
		if _, seen := about[key]; !seen {
			words := []string{base}
			for _, c := range s.History.View().Commits(st.Step) {
				if selector.Commit(text).Matches(c.Hash) {
					return true
				}
				words = append(words, c.Hash, c.Subject, c.Author)
			}
			about[key] = strings.Join(words, " ")
		}
		if q.matches(in.ID.String(), in.Run.Suite, in.Run.Branch, in.Run.Tag, about[key], display.Track(st.Of.Track), st.Verdict, st.Delta.Tone, st.Decision.Note) {
			return true
		}
	}
	return false
}
