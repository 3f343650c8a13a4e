package page

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// link returns path with a query, whose parameters are given as alternating names and values.
func link(path string, pairs ...string) string { return withQuery(path, url.Values{}, pairs) }

// here returns the URL of the requested page, with some parameters changed.
func here(r *http.Request, pairs ...string) string {
	query := r.URL.Query()
	query.Del("decided") // The confirmation is shown only once.
	return withQuery("."+r.URL.EscapedPath(), query, pairs)
}

// withQuery leaves out the parameters whose value is empty.
func withQuery(path string, query url.Values, pairs []string) string {
	for pair := range slices.Chunk(pairs, 2) {
		if query.Set(pair[0], pair[1]); pair[1] == "" {
			query.Del(pair[0])
		}
	}
	if len(query) == 0 {
		return path
	}
	return path + "?" + query.Encode()
}

// webURL returns an untrusted address if it is an http or https URL, and else "".
func webURL(address string) string {
	if u, err := url.Parse(address); err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" {
		return address
	}
	return ""
}

func (s *Site) dashboard(uid string, pairs ...string) string {
	if s.GrafanaURL == "" {
		return ""
	}
	return link(strings.TrimSuffix(s.GrafanaURL, "/")+"/d/"+uid, pairs...)
}

func (s *Site) trackDashboard(t *ledger.Track) string {
	if s.GrafanaURL == "" {
		return ""
	}
	return s.Alerter.DashboardURL(t)
}

// byID returns the item that an id such as r12 names, or nil. The list must be
// indexed by id-1.
func byID[T any](list []*T, prefix, id string) *T {
	digits, ok := strings.CutPrefix(id, prefix)
	if n, err := strconv.Atoi(digits); ok && err == nil && 1 <= n && n <= len(list) {
		return list[n-1]
	}
	return nil
}
