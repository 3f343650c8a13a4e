package alerting

import (
	"strings"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/history/gitlog"
)

func TestOnlyAShortRangeNamesItsAuthors(t *testing.T) {
	for authors, want := range map[string]string{
		"":                      "",
		"a,b,a,c":               ", by c, a, b",
		"a,b,c,d,e,f,g,h,i,j":   ", by j, i, h, g, f and 5 more",
		"a,a,a,a,a,a,a,a,a,a,a": "",
	} {
		var commits []gitlog.Commit
		for name := range strings.SplitSeq(authors, ",") {
			commits = append(commits, gitlog.Commit{Author: name})
		}
		if got := authorsOf(commits); got != want {
			t.Errorf("%s: got %q, want %q", authors, got, want)
		}
	}
}
