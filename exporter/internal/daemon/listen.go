package daemon

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"time"

	toolkit "github.com/prometheus/exporter-toolkit/web"

	"github.com/benchtail/benchtail/exporter/internal/serve/web"
)

const (
	readHeaderTimeout = 10 * time.Second
	idleTimeout       = 2 * time.Minute
	shutdownTimeout   = 3 * time.Second
)

func onLoopback(l net.Listener) bool {
	addr, ok := l.Addr().(*net.TCPAddr)
	return ok && addr.IP.IsLoopback()
}

// serve answers on listener until ctx ends.
func (o *Options) serve(ctx context.Context, listener net.Listener, routes *web.Server) error {
	handler := routes.Handler()
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: readHeaderTimeout,
		ReadTimeout:       o.Config.Limits.RequestTimeout.Duration,
		IdleTimeout:       idleTimeout,
		ErrorLog:          slog.NewLogLogger(o.Log.Handler(), slog.LevelWarn),
	}
	// The Authorization header holds a password or a token, not both, so a request
	// with a valid token must skip the password check. The toolkit wraps the handler
	// in that check just before BaseContext is called, and offers no other hook.
	server.BaseContext = func(net.Listener) context.Context {
		withPassword := server.Handler
		server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if routes.Access.HasToken(r) {
				handler.ServeHTTP(w, r)
			} else {
				withPassword.ServeHTTP(w, r)
			}
		})
		return ctx
	}
	failed := make(chan error, 1)
	go func() {
		failed <- toolkit.Serve(listener, server, &toolkit.FlagConfig{WebConfigFile: &o.WebConfig}, slog.New(warningsOnly{o.Log.Handler()}))
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

// warningsOnly drops the toolkit's informational messages, such as that TLS is disabled.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
