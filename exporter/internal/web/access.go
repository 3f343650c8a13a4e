package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/api"
)

// guardChanges lets anyone read. A change needs the token or, where the daemon
// has none, must come from this machine.
func (s *Server) guardChanges(next http.Handler) http.Handler {
	crossSite := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodGet, r.Method == http.MethodHead:
			next.ServeHTTP(w, r)
		case crossSite.Check(r) != nil:
			writeJSON(w, http.StatusForbidden, api.Error{Error: "a page of another site may change nothing"})
		case s.Token == "" && !fromLoopback(r):
			writeJSON(w, http.StatusForbidden, api.Error{Error: "the daemon has no token, and so takes changes only from its own machine: start it with --token-file"})
		case s.Token != "" && !hasToken(r, s.Token):
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeJSON(w, http.StatusUnauthorized, api.Error{Error: "the token is missing or wrong: set BENCHTAIL_TOKEN, or use --token-file"})
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func fromLoopback(r *http.Request) bool {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	return err == nil && peer.Addr().IsLoopback()
}

func hasToken(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// Hashes are compared, so that not even the length shows in the time taken.
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
