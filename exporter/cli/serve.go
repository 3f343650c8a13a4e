package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/url"
	"os"
	"os/signal"
	"regexp"
	"runtime/debug"
	"syscall"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/daemon"
)

const defaultListen = "127.0.0.1:9877"

// daemonFlags are the flags that serve and demo share.
type daemonFlags struct {
	Listen          string       `default:"${listen}" placeholder:"ADDR" help:"Where to serve HTTP (default: ${default})."`
	Prometheus      config.URL   `placeholder:"URL" help:"Push history to the Prometheus with this base URL."`
	VictoriaMetrics config.URL   `name:"victoriametrics" placeholder:"URL" help:"Push history to the VictoriaMetrics with this base URL."`
	RemoteWrite     config.URL   `placeholder:"URL" help:"Push history to this remote-write endpoint."`
	InfluxDB        config.URL   `name:"influxdb" placeholder:"URL" help:"Push history to the InfluxDB with this base URL, followed by ?db=NAME (version 1) or ?org=ORG&bucket=NAME."`
	AllowDeletes    bool         `help:"Let benchtail correct the servers that the flags above name, by deleting its stale samples."`
	Webhook         []config.URL `env:"BENCHTAIL_WEBHOOK" sep:"none" placeholder:"URL" help:"Send alerts to this Slack-compatible webhook. May be repeated."`
	ExternalURL     config.URL   `placeholder:"URL" help:"The daemon's address in the links of alerts (default: that of --listen)."`
	GrafanaURL      config.URL   `placeholder:"URL" help:"Grafana's address for links from the page and from alerts. Without it, alerts link to the daemon's page."`
	TokenFile       string       `placeholder:"FILE" help:"A file with the bearer token that changes need (default: the variable BENCHTAIL_TOKEN)."`
	UploadTokenFile string       `placeholder:"FILE" help:"A file with a bearer token that may only upload (default: the variable BENCHTAIL_UPLOAD_TOKEN)."`
	WebConfig       string       `placeholder:"FILE" help:"A web configuration file as Prometheus takes it, for TLS and basic authentication."`
	Config          string       `placeholder:"FILE" help:"A YAML file with further settings."`
	LogLevel        slog.Level   `default:"info" placeholder:"LEVEL" help:"One of debug, info, warn, error (default: ${default})."`
}

func (f *daemonFlags) options(c console, drops, data string) (daemon.Options, error) {
	settings, err := config.Load(f.Config)
	token, tokenErr := readToken(f.TokenFile, tokenVariable)
	uploadToken, uploadTokenErr := readToken(f.UploadTokenFile, "BENCHTAIL_UPLOAD_TOKEN")
	for _, s := range []config.Sink{
		{Kind: config.Prometheus, URL: f.Prometheus}, {Kind: config.VictoriaMetrics, URL: f.VictoriaMetrics},
		{Kind: config.RemoteWrite, URL: f.RemoteWrite}, {Kind: config.InfluxDB, URL: f.InfluxDB},
	} {
		if s.URL.Value != nil {
			s.AllowDeletes = f.AllowDeletes && s.Kind != config.RemoteWrite
			settings.Sinks = append(settings.Sinks, s)
		}
	}
	var webhooks []*url.URL
	for _, u := range f.Webhook {
		if u.Value != nil {
			webhooks = append(webhooks, u.Value)
		}
	}
	return daemon.Options{
		DropsDir: drops, DataDir: data, Listen: f.Listen,
		Webhooks:    webhooks,
		ExternalURL: f.ExternalURL.Value, GrafanaURL: f.GrafanaURL.Value,
		Token: token, UploadToken: uploadToken, WebConfig: f.WebConfig,
		Config: settings, ConfigFile: f.Config, Version: version(),
		Log: slog.New(slog.NewTextHandler(c.err, &slog.HandlerOptions{Level: f.LogLevel})),
	}, cmp.Or(err, tokenErr, uploadTokenErr)
}

type serveCmd struct {
	Drops  string      `default:"drops" placeholder:"DIR" help:"The folder that runners drop results into (default: ${default})."`
	Data   string      `default:"data" placeholder:"DIR" help:"The folder of the ledger (default: ${default})."`
	Daemon daemonFlags `embed:""`
}

func (*serveCmd) Help() string {
	return "Example:\n\n\tbenchtail serve --drops /srv/results --data /var/lib/benchtail --prometheus http://localhost:9090"
}

// folderURL matches the start of a URL. A scheme of one letter is a drive on Windows.
var folderURL = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]+://`)

func refuseURLs(drops, data string) error {
	if folderURL.MatchString(drops) {
		return errors.New("--drops takes a local folder, not a URL: copy a bucket into one with rclone, as docs/drops.md shows")
	} else if folderURL.MatchString(data) {
		return errors.New("--data takes a local folder, not a URL")
	}
	return nil
}

func (cmd *serveCmd) Validate() error { return refuseURLs(cmd.Drops, cmd.Data) }

func (cmd *serveCmd) Run(ctx context.Context, c console) error {
	options, err := cmd.Daemon.options(c, cmd.Drops, cmd.Data)
	if err != nil {
		return err
	}
	options.OnReady = func(addr net.Addr) {
		options.Log.Info("Ready", "url", "http://"+addr.String(), "drops", cmd.Drops, "data", cmd.Data)
	}
	// Left alone, Go lets garbage grow as large as what is in use, and the limits would mean half of what they say.
	if os.Getenv("GOMEMLIMIT") == "" {
		const besideQueriesMiB = 400
		debug.SetMemoryLimit(int64(besideQueriesMiB+options.Config.Limits.QueryMemoryMiB) << 20)
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)
	options.Reload = hangups
	return daemon.Run(ctx, options)
}
