package cli

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// call runs a command against a fake daemon.
func call(t *testing.T, daemon http.HandlerFunc, args ...string) (status int, output string) {
	server := httptest.NewServer(daemon)
	defer server.Close()
	var out bytes.Buffer
	status = Run(t.Context(), append(args, "--server", server.URL), nil, &out, &out)
	return status, out.String()
}

func TestCommandsThatReadTakeATokenFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(file, []byte("secret\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"runs", "runs --retracted", "steps", "sinks", "query 1 -o json"} {
		status, output := call(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer secret" {
				w.WriteHeader(http.StatusUnauthorized)
			}
			fmt.Fprint(w, `{"data": {"resultType": "vector"}}`)
		}, append(strings.Fields(command), "--token-file", file)...)
		if status != exitDone {
			t.Errorf("%s: got %d and %s", command, status, output)
		}
	}
}

func TestControlCharactersInNamesAreNotPrinted(t *testing.T) {
	_, output := call(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"runs": [{"suite": "a\u001bb\u202ec"}]}`)
	}, "runs")
	if !strings.Contains(output, "a b c") {
		t.Errorf("got %q", output)
	}
}

// Following a redirect, such as a proxy's to HTTPS, would turn the POST that
// retracts into a GET that lists retractions, which succeeds.
func TestARedirectIsAnError(t *testing.T) {
	status, output := call(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path, "/moved") {
			http.Redirect(w, r, "/moved"+r.URL.Path, http.StatusMovedPermanently)
			return
		}
		fmt.Fprint(w, `{"retractions": []}`)
	}, "retract", "r1", "--reason", "why")
	if status != exitFailed || !strings.Contains(output, "301 Moved Permanently: give --server the address") {
		t.Errorf("got %d and %s", status, output)
	}
}
