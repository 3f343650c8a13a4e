package daemon

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/benchtail/benchtail/exporter/internal/api"
)

// webConfig returns a file that asks for TLS and a password, and a client that trusts it.
func webConfig(t *testing.T, password string) (string, *http.Client) {
	lender := httptest.NewTLSServer(nil) // Its certificate is good for loopback.
	t.Cleanup(lender.Close)
	certificate := lender.TLS.Certificates[0]
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "web.yml")
	if err := os.WriteFile(path, fmt.Appendf(nil, "tls_server_config: {cert: %q, key: %q}\nbasic_auth_users: {reader: %q}\n",
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), hash), 0o600); err != nil {
		t.Fatal(err)
	}
	return path, lender.Client()
}

func TestAPasswordGuardsReadsAndTokensNeedNone(t *testing.T) {
	path, client := webConfig(t, "sesame")
	own, _ := start(t, t.TempDir(), t.TempDir(), func(o *Options) { o.WebConfig, o.Token, o.UploadToken = path, "all", "up" })
	for _, tc := range []struct {
		method, path, user, token string
		want                      int
	}{
		{http.MethodGet, "/metrics", "", "", 401},
		{http.MethodGet, "/metrics", "reader:wrong@", "", 401},
		{http.MethodGet, "/metrics", "reader:sesame@", "", 200},
		{http.MethodGet, api.RunsPath, "", "up", 401},
		{http.MethodGet, api.RunsPath, "", "all", 200},
		{http.MethodPost, api.DropsPath, "reader:sesame@", "", 401},
		{http.MethodPost, api.DropsPath, "", "up", 200},
		{http.MethodPost, api.DoctorPath, "", "up", 401},
		{http.MethodPost, api.DoctorPath, "", "all", 200},
	} {
		req, err := http.NewRequestWithContext(t.Context(), tc.method, "https://"+tc.user+own.Server.Host+tc.path, strings.NewReader("w time_ms=1\n"))
		if err != nil {
			t.Fatal(err)
		}
		if tc.token != "" {
			req.Header.Set("Authorization", "Bearer "+tc.token)
		}
		resp, err := client.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		if resp.Body.Close(); resp.StatusCode != tc.want {
			t.Errorf("%+v: got %s", tc, resp.Status)
		}
	}
}

func TestAnUploadThatStallsIsCutOff(t *testing.T) {
	own, _ := start(t, t.TempDir(), t.TempDir(), func(o *Options) { o.Config.Limits.RequestTimeout.Duration = 100 * time.Millisecond })
	conn, err := net.Dial("tcp", own.Server.Host)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\nw time_ms=1\n", api.DropsPath)
	if reply, _ := io.ReadAll(conn); !strings.Contains(string(reply), "408 Request Timeout") || !strings.Contains(string(reply), "limits.request_timeout") {
		t.Errorf("got %q", reply)
	}
}
