package sink

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/config"
)

// withOAuth2 returns a sink whose settings are read from a file, and the file of its secret.
func withOAuth2(t *testing.T, tokens http.HandlerFunc) (r *fixture, secret string) {
	t.Helper()
	server, dir := httptest.NewServer(tokens), t.TempDir()
	t.Cleanup(server.Close)
	secret, file := filepath.Join(dir, "secret"), filepath.Join(dir, "benchtail.yml")
	settings := fmt.Appendf(nil, "sinks: [{kind: remote_write, url: %q, oauth2: {client_id: me, client_secret_file: secret, token_url: %[1]q}}]", server.URL)
	writeErr := errors.Join(os.WriteFile(file, settings, 0o600), os.WriteFile(secret, []byte("expired"), 0o600))
	loaded, err := config.Load(file)
	if err := errors.Join(writeErr, err); err != nil {
		t.Fatal(err)
	}
	return newFixture(t, func(c *config.Sink) { c.URL.Value.User, c.HTTP = nil, loaded.Sinks[0].HTTP }), secret
}

func TestOAuth2PausesOnAWrongSecretAndHidesIt(t *testing.T) {
	r, secret := withOAuth2(t, func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if _, password, _ := req.BasicAuth(); password != "renewed" {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error":"invalid_client","error_description":"expired is not the secret"}`)
			return
		}
		fmt.Fprint(w, `{"access_token":"granted","token_type":"Bearer","expires_in":3600}`)
	})
	r.add("a", 0, 1)
	if err := r.work(at(1)); !unauthorized(err) || !errorContains(err, "invalid_client") || errorContains(err, "expired") {
		t.Errorf("got the error %v", err)
	}
	r.must(os.WriteFile(secret, []byte("renewed"), 0o600))
	r.expect(at(1), "sent", "a w=1")
	if got := r.last.Header.Get("Authorization"); !strings.HasSuffix(got, " granted") {
		t.Errorf("the server was sent %q", got)
	}
}

func TestASilentTokenEndpointDoesNotHoldUpTheEnd(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, _ := withOAuth2(t, func(http.ResponseWriter, *http.Request) {
		cancel()
		<-t.Context().Done()
	})
	if err := r.probe(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got the error %v", err)
	}
}
