package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
)

const tokenVariable = "BENCHTAIL_TOKEN"

// tokenFlags keep the token off the command line, where other users could see it.
type tokenFlags struct {
	TokenFile string `placeholder:"FILE" help:"A file with the bearer token for changes (default: the variable BENCHTAIL_TOKEN)."`
}

func (f *tokenFlags) read() (string, error) { return readToken(f.TokenFile, tokenVariable) }

// readToken returns what a file holds or, with none, a variable.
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

type serverFlag struct {
	Server config.URL `default:"http://${listen}" env:"BENCHTAIL_SERVER" placeholder:"URL" help:"The daemon's address (default: ${default})."`
}

// clientFlags are those of the commands that read from a daemon.
type clientFlags struct {
	serverFlag
	Output string `short:"o" enum:"table,json" default:"table" help:"One of ${enum}."`
}

func (f *clientFlags) client() api.Client {
	return api.Client{Server: f.Server.Value, Token: strings.TrimSpace(os.Getenv(tokenVariable))}
}
