package selector

import (
	"testing"

	"github.com/benchtail/benchtail/parsers/result"
)

func TestATermAppliesOnlyToWhatCanHaveItsLabel(t *testing.T) {
	run := result.Labels{Suite: "s", Commit: "abcdef12"}
	track := run.Track(result.Key{Workload: "w"})
	for _, tc := range []struct {
		term       Term
		run, track bool
	}{
		{Term{"suite", OneOf{"s", "t"}}, true, true},
		{Term{"suite", OneOf{"t"}}, false, false},
		{Term{"machine", OneOf{"m"}}, false, false},
		{Term{"workload", OneOf{"v"}}, true, false},
		{Term{"workload", OneOf{}}, true, true},
		{Term{"commit", Commit("ABCD")}, true, true},
		{Term{"commit", Commit("abc")}, false, true},
	} {
		if s := (Selector{tc.term}); s.Run(&run) != tc.run || s.Track(&track) != tc.track {
			t.Errorf("%v picks the run: %v, and the track: %v", tc.term, s.Run(&run), s.Track(&track))
		}
	}
}
