package cli

import (
	"bytes"
	"os"
	"strings"
	"testing"
)

func TestMistakesInFlagsAndSettingsAreNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"good.yml": "alerts: {max_age: 30d}\ndetection: [{suite: s, expect_every: 1w}]", "part.yml": "detection: [{workload: w, expect_every: 1w}]",
		"twins.yml": "sinks: [{kind: prometheus, url: 'http://localhost:1'}, {kind: prometheus, url: 'http://localhost:2'}]",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for args, tc := range map[string]struct {
		status int
		want   string
	}{
		"check-config good.yml":  {0, "is valid"},
		"check-config part.yml":  {1, "only a suite"},
		"check-config twins.yml": {1, "name or the address of another"},
		"check-config none.yml":  {1, "none.yml"},
		"serve --prometheus http://localhost:1 --prometheus http://localhost:2": {2, "--prometheus takes one URL"},
		"steps --server http://localhost:1 --server http://localhost:2":         {2, "--server takes one URL"},
	} {
		var out bytes.Buffer
		if status := Run(t.Context(), strings.Fields(args), nil, &out, &out); status != tc.status || !strings.Contains(out.String(), tc.want) {
			t.Errorf("%s: got %d, want %d and %q in\n%s", args, status, tc.status, tc.want, &out)
		}
	}
}
