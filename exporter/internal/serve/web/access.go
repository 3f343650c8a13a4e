package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/api"
)

// Access says who may change the ledger.
type Access struct {
	// Token allows everything, and UploadToken only uploads. Either may be empty.
	Token, UploadToken string
	// Loopback is whether only this machine can reach the daemon.
	Loopback bool
}

// HasToken reports whether a request carries a bearer token that allows it.
func (a Access) HasToken(r *http.Request) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	isUpload := r.Method == http.MethodPost && r.URL.Path == api.DropsPath
	return strings.EqualFold(scheme, "Bearer") && (isToken(given, a.Token) || isUpload && isToken(given, a.UploadToken))
}

func isToken(given, token string) bool {
	// Compare hashes, so that the time taken does not reveal even the token's length.
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return token != "" && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

var crossSite = http.NewCrossOriginProtection()

// refuseChange returns the status and reason with which to refuse a request for a
// change, or a status of 0 if it is allowed.
func (a Access) refuseChange(r *http.Request) (status int, reason string) {
	_, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch {
	case crossSite.Check(r) != nil:
		return http.StatusForbidden, "a page of another site may change nothing"
	case a.HasToken(r):
		return 0, ""
	case isToken(given, a.UploadToken):
		return http.StatusForbidden, "this token may only upload"
	case a.Token == "" && a.Loopback && madeLocally(r):
		return 0, ""
	case a.Token == "" && (a.UploadToken == "" || r.URL.Path != api.DropsPath):
		return http.StatusForbidden, "the daemon has no token, and so takes changes only if it listens on loopback and is called by that address: start it with --token-file"
	}
	return http.StatusUnauthorized, "the token is missing or wrong: set BENCHTAIL_TOKEN, or use --token-file"
}

// madeLocally reports whether a request was made on this machine. It rules out one
// that a proxy has forwarded, and one from a site whose name has been pointed at
// loopback (DNS rebinding).
func madeLocally(r *http.Request) bool {
	host := (&url.URL{Host: r.Host}).Hostname()
	addr, err := netip.ParseAddr(host)
	proxied := r.Header.Get("Forwarded") != "" || r.Header.Get("X-Forwarded-For") != ""
	return !proxied && (host == "localhost" || err == nil && addr.IsLoopback())
}

// guardChanges checks every request but GET and HEAD with refuseChange.
func (a Access) guardChanges(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			if status, reason := a.refuseChange(r); status != 0 {
				if status == http.StatusUnauthorized {
					w.Header().Set("WWW-Authenticate", "Bearer")
				}
				writeError(w, status, reason)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}
