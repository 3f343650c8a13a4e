package cli

import (
	"errors"
	"net/url"

	"github.com/benchtail/benchtail/exporter/internal/api"
)

// httpURL is the value of a flag that names a server. Its URL is nil if unset.
type httpURL struct{ url *url.URL }

func (u *httpURL) UnmarshalText(text []byte) error {
	parsed, err := url.Parse(string(text))
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		// The text is not repeated, since it may hold a password.
		return errors.New("expected a URL that begins with http:// or https://")
	}
	u.url = parsed
	return nil
}

// clientFlags are those of the commands that talk to a daemon.
type clientFlags struct {
	Server httpURL `default:"http://${listen}" placeholder:"URL" help:"The daemon's address (default: ${default})."`
	Output string  `short:"o" enum:"table,json" default:"table" help:"One of ${enum}."`
}

func (f *clientFlags) client() api.Client { return api.Client{Server: f.Server.url} }
