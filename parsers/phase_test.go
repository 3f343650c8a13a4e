package parsers_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/benchtail/benchtail/parsers"
)

func TestNoPhaseIsItsOwnAncestor(t *testing.T) {
	for written, want := range map[string]string{
		`total\ `:       "total in ",
		`\ Total\ /a`:   "a in total",
		`a/total`:       "a/total in a",
		`\ `:            "has no name of its own",
		"total\u0080":   "has no name of its own",
		"\u00a0/a":      "/a in ",
		"total\u0080/a": "total /a in total",
	} {
		var got string
		file, err := parsers.Parse(fstest.MapFS{"r": {Data: []byte("w,phase=" + written + " time_ms=1\n")}}, "r", "lineprotocol")
		if err != nil {
			got = err.Error()
		} else if s := file.Runs[0].Samples[0]; s.Phase != s.ParentPhase {
			got = s.Phase + " in " + s.ParentPhase
		}
		if !strings.Contains(got, want) {
			t.Errorf("phase=%q: got %q, want %q", written, got, want)
		}
	}
}
