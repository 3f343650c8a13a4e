package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/parsers"
)

const tokenVariable = "BENCHTAIL_TOKEN"

// readToken reads a token from file or, if that is empty, from an environment
// variable. No flag takes the token itself, because other users can see a
// process's command line.
func readToken(file, variable string) (string, error) {
	if file == "" {
		return strings.TrimSpace(os.Getenv(variable)), nil
	}
	data, err := os.ReadFile(file)
	token := strings.TrimSpace(string(data))
	if err == nil && token == "" {
		err = fmt.Errorf("the token file %s is empty", file)
	}
	return token, err
}

// clientFlags are the flags of every command that talks to a daemon.
type clientFlags struct {
	Server    config.URL `default:"http://${listen}" env:"BENCHTAIL_SERVER" placeholder:"URL" help:"The daemon's address (default: ${default})."`
	TokenFile string     `placeholder:"FILE" help:"A file with the daemon's bearer token (default: the variable BENCHTAIL_TOKEN)."`
}

func (f *clientFlags) client() (api.Client, error) {
	token, err := readToken(f.TokenFile, tokenVariable)
	return api.Client{Server: f.Server.Value, Token: token}, err
}

type outputFlag struct {
	Output string `short:"o" enum:"table,json" default:"table" help:"One of ${enum}."`
}

func checkFormat(format string) error {
	if format != "" && !slices.Contains(parsers.Formats(), format) {
		return fmt.Errorf("--format must be one of %s", strings.Join(parsers.Formats(), ", "))
	}
	return nil
}
