package config

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	httpconfig "github.com/prometheus/common/config"
	"github.com/prometheus/common/model"

	"github.com/benchtail/benchtail/exporter/series"
)

// The kinds of [Sink].
const (
	Prometheus      = "prometheus"
	VictoriaMetrics = "victoriametrics"
	RemoteWrite     = "remote_write"
	InfluxDB        = "influxdb"
)

// Sending configures what all sinks share.
type Sending struct {
	QuietPeriod   Duration `yaml:"quiet_period"`
	VerifyAfter   Duration `yaml:"verify_after"`
	AuditInterval Duration `yaml:"audit_interval"`
	StateInterval Duration `yaml:"state_interval"`
	BatchSamples  int      `yaml:"batch_samples"`
}

// A Sink is a server that history is pushed to.
type Sink struct {
	// Name is the value of the sink label. It defaults to Kind.
	Name     string `yaml:"name"`
	Kind     string `yaml:"kind"`
	URL      URL    `yaml:"url"`
	QueryURL URL    `yaml:"query_url"`

	ExtraLabels map[string]string `yaml:"extra_labels"`
	// IgnoreLabels are labels that the server adds to the series in its query results.
	IgnoreLabels []string `yaml:"ignore_labels"`
	OmitCommits  bool     `yaml:"omit_commits"`
	PullRequests bool     `yaml:"pull_requests"`
	MaxAge       Duration `yaml:"max_age"`
	AllowDeletes bool     `yaml:"allow_deletes"`
	PushState    bool     `yaml:"push_state"`

	HTTP HTTPClient `yaml:",inline"`
}

// HTTPClient configures authentication, TLS and headers, with the same keys as Prometheus.
type HTTPClient struct {
	BasicAuth     *httpconfig.BasicAuth        `yaml:"basic_auth"`
	Authorization *httpconfig.Authorization    `yaml:"authorization"`
	OAuth2        *httpconfig.OAuth2           `yaml:"oauth2"`
	TLS           httpconfig.TLSConfig         `yaml:"tls_config"`
	Headers       map[string]httpconfig.Header `yaml:"http_headers"`
}

// Settings returns the settings of a client that follows no redirect: a
// redirected POST becomes a GET, and a login page would pass for success.
func (h *HTTPClient) Settings() httpconfig.HTTPClientConfig {
	return httpconfig.HTTPClientConfig{
		BasicAuth: h.BasicAuth, Authorization: h.Authorization, OAuth2: h.OAuth2,
		TLSConfig: h.TLS, HTTPHeaders: &httpconfig.Headers{Headers: h.Headers},
		EnableHTTP2: true, ProxyConfig: httpconfig.ProxyConfig{ProxyFromEnvironment: true},
	}
}

func (h *HTTPClient) setDirectory(dir string) {
	settings := h.Settings()
	settings.SetDirectory(dir)
	h.TLS = settings.TLSConfig
}

// A URL is the address of a server. Value is nil if it is not set.
type URL struct{ Value *url.URL }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (u *URL) UnmarshalText(text []byte) error {
	parsed, err := url.Parse(string(text))
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		// The text is not repeated, since it may hold a password.
		return errors.New("expected a URL that begins with http:// or https://")
	}
	u.Value = parsed
	return nil
}

func (s *Sink) validate() error {
	kinds := []string{Prometheus, VictoriaMetrics, RemoteWrite, InfluxDB}
	switch {
	case !slices.Contains(kinds, s.Kind):
		return fmt.Errorf("kind is %q, and must be one of %s", s.Kind, strings.Join(kinds, ", "))
	case s.URL.Value == nil:
		return errors.New("url is missing")
	case s.PushState && s.Kind != VictoriaMetrics:
		return errors.New("push_state needs the kind " + VictoriaMetrics)
	case s.AllowDeletes && s.Kind == RemoteWrite:
		return errors.New("allow_deletes needs another kind: remote write has no way to delete")
	}
	for name, value := range s.ExtraLabels {
		taken := slices.ContainsFunc(series.Families(), func(f series.Family) bool { return slices.Contains(f.Labels, name) })
		if taken || value == "" || !model.LegacyValidation.IsValidLabelName(name) || strings.HasPrefix(name, model.ReservedLabelPrefix) {
			return fmt.Errorf("extra_labels: %q must be a valid label name that benchtail does not use, and have a value", name)
		}
	}
	settings := s.HTTP.Settings()
	return settings.Validate()
}
