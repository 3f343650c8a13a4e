package cli

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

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

// tokenFlags keep the token off the command line, where other users could see it.
type tokenFlags struct {
	TokenFile string `placeholder:"FILE" help:"A file with the bearer token for changes (default: the variable BENCHTAIL_TOKEN)."`
}

func (f *tokenFlags) read() (string, error) {
	if f.TokenFile == "" {
		return strings.TrimSpace(os.Getenv("BENCHTAIL_TOKEN")), nil
	}
	data, err := os.ReadFile(f.TokenFile)
	token := strings.TrimSpace(string(data))
	if err == nil && token == "" {
		err = fmt.Errorf("the token file %s is empty", f.TokenFile)
	}
	return token, err
}

type serverFlag struct {
	Server httpURL `default:"http://${listen}" env:"BENCHTAIL_SERVER" placeholder:"URL" help:"The daemon's address (default: ${default})."`
}

// clientFlags are those of the commands that read from a daemon.
type clientFlags struct {
	serverFlag
	Output string `short:"o" enum:"table,json" default:"table" help:"One of ${enum}."`
}

func (f *clientFlags) client() api.Client { return api.Client{Server: f.Server.url} }
