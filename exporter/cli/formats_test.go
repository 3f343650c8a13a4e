package cli

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPushSaysIfItCouldNotAskForTheFormats(t *testing.T) {
	file := filepath.Join(t.TempDir(), "own.json")
	if err := os.WriteFile(file, []byte(`{"own": 1}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for answer, says := range map[int]bool{http.StatusForbidden: true, http.StatusNotFound: false} {
		status, output := call(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(answer) }, "push", "--no-detect", file)
		if status != exitFailed || strings.Contains(output, "give --config") != says {
			t.Errorf("after %d: got %d and %s", answer, status, output)
		}
	}
}
