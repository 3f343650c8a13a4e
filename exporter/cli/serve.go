package cli

import (
	"cmp"
	"context"
	"log/slog"
	"net"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/daemon"
)

const defaultListen = "127.0.0.1:9877"

// daemonFlags are those that serve and demo share.
type daemonFlags struct {
	Listen      string     `default:"${listen}" placeholder:"ADDR" help:"Where to serve HTTP (default: ${default})."`
	Prometheus  httpURL    `placeholder:"URL" help:"Push history to the Prometheus with this base URL."`
	RemoteWrite httpURL    `placeholder:"URL" help:"Push history to this remote-write endpoint."`
	Webhook     httpURL    `env:"BENCHTAIL_WEBHOOK" placeholder:"URL" help:"Send alerts to this Slack-compatible webhook."`
	ExternalURL httpURL    `placeholder:"URL" help:"The daemon's address in the links of alerts (default: that of --listen)."`
	GrafanaURL  httpURL    `placeholder:"URL" help:"Grafana's address in the links of alerts (default: http://localhost:3000)."`
	Token       tokenFlags `embed:""`
	Config      string     `placeholder:"FILE" help:"A YAML file with further settings."`
	LogLevel    slog.Level `default:"info" placeholder:"LEVEL" help:"One of debug, info, warn, error (default: ${default})."`
}

func (f *daemonFlags) options(c console, drops, data string) (daemon.Options, error) {
	settings, err := config.Load(f.Config)
	token, tokenErr := f.Token.read()
	return daemon.Options{
		DropsDir: drops, DataDir: data, Listen: f.Listen,
		Prometheus: f.Prometheus.url, RemoteWrite: f.RemoteWrite.url, Webhook: f.Webhook.url,
		ExternalURL: f.ExternalURL.url, GrafanaURL: f.GrafanaURL.url,
		Token: token, Config: settings, Version: version(),
		Log: slog.New(slog.NewTextHandler(c.err, &slog.HandlerOptions{Level: f.LogLevel})),
	}, cmp.Or(err, tokenErr)
}

type serveCmd struct {
	Drops  string      `default:"drops" placeholder:"DIR" help:"The folder that runners drop results into (default: ${default})."`
	Data   string      `default:"data" placeholder:"DIR" help:"The folder of the ledger (default: ${default})."`
	Daemon daemonFlags `embed:""`
}

func (*serveCmd) Help() string {
	return "Example:\n\n\tbenchtail serve --drops /srv/results --data /var/lib/benchtail --prometheus http://localhost:9090"
}

func (cmd *serveCmd) Run(ctx context.Context, c console) error {
	options, err := cmd.Daemon.options(c, cmd.Drops, cmd.Data)
	if err != nil {
		return err
	}
	options.OnReady = func(addr net.Addr) {
		options.Log.Info("Ready", "url", "http://"+addr.String(), "drops", cmd.Drops, "data", cmd.Data)
	}
	return daemon.Run(ctx, options)
}
