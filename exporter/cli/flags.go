package cli

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/series"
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

// ProvideClient is called by kong for a command whose Run takes a client.
func (f *clientFlags) ProvideClient() (api.Client, error) { return f.client() }

type outputFlag struct {
	Output string `short:"o" enum:"table,json" default:"table" help:"One of ${enum}."`
}

func checkFormat(format, configFile string) error {
	if format == "" {
		return nil
	}
	// A bad file is no wrong usage, and is reported once the command runs.
	if settings, err := config.Load(configFile); err == nil && !slices.Contains(settings.Formats.Formats(), format) {
		return fmt.Errorf("--format must be one of %s", strings.Join(settings.Formats.Formats(), ", "))
	}
	return nil
}

// trackFlags narrow a command to the tracks that have some labels.
type trackFlags struct {
	Suite     string `placeholder:"NAME" help:"Only in this suite."`
	Group     string `placeholder:"NAME" help:"Only in this group."`
	Phase     string `placeholder:"PATH" help:"Only this phase, such as total."`
	Measure   string `placeholder:"NAME" help:"Only this measure, such as time."`
	Branch    string `placeholder:"NAME" help:"Only on this branch."`
	Toolchain string `placeholder:"NAME" help:"Only with this toolchain."`
	Machine   string `placeholder:"NAME" help:"Only on this machine."`
}

func (f *trackFlags) labels() map[string]string {
	labels := map[string]string{
		series.Suite: f.Suite, series.Group: f.Group, series.Phase: f.Phase, series.Measure: f.Measure,
		series.Branch: f.Branch, series.Toolchain: f.Toolchain, series.Machine: f.Machine,
	}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	return labels
}

func (f *trackFlags) params() url.Values {
	params := url.Values{}
	for name, value := range f.labels() {
		params.Set(name, value)
	}
	return params
}
