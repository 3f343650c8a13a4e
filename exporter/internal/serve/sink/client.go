package sink

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	httpconfig "github.com/prometheus/common/config"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/retry"
)

const (
	requestTimeout = 30 * time.Second
	maxReplyBytes  = 1 << 30
	maxReasonBytes = 400
)

// A client makes a sink's HTTP requests. Its errors never contain secrets.
type client struct {
	http   *http.Client
	config *config.Sink
}

func newClient(c *config.Sink) (client, error) {
	h, err := httpconfig.NewClientFromConfig(c.HTTP.Settings(), c.Name, httpconfig.WithUserAgent("benchtail"))
	if err != nil {
		return client{}, err
	}
	h.Timeout = requestTimeout
	if c.HTTP.OAuth2 != nil {
		h.Transport = tokenTransport{h.Transport}
	}
	return client{h, c}, nil
}

// A statusError is a reply with a status other than 2xx.
type statusError struct {
	status  int
	message string
}

func (e *statusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", e.status, http.StatusText(e.status), e.message), ": ")
}

// statusOf returns the HTTP status of the reply that caused err, or 0 if there was
// none.
func statusOf(err error) int {
	if e, ok := errors.AsType[*statusError](err); ok {
		return e.status
	}
	return 0
}

func errorContains(err error, phrases ...string) bool {
	return err != nil && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
}

func unauthorized(err error) bool {
	return statusOf(err) == http.StatusUnauthorized || statusOf(err) == http.StatusForbidden
}

// neverArrived reports whether it is certain that a failed write stored nothing.
func neverArrived(err error) bool {
	network, ok := errors.AsType[*net.OpError](err)
	status := statusOf(err)
	return ok && network.Op == "dial" || status != 0 && status < http.StatusInternalServerError || status == http.StatusServiceUnavailable
}

// do sends a request, and returns the body of the reply if its status is 2xx.
func (c client) do(ctx context.Context, method string, u *url.URL, header http.Header, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(body))
	if err != nil {
		return nil, errors.Unwrap(err) // The outer error has the URL, which may hold a secret.
	}
	if header != nil {
		req.Header = header.Clone()
	}
	resp, err := c.http.Do(req)
	if refused, ok := errors.AsType[*statusError](err); ok {
		return nil, refused // The token endpoint has answered, in place of the server.
	}
	if err != nil {
		return nil, fmt.Errorf("%w from %s: %w", errNoAnswer, u.Host, errors.Unwrap(err))
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes))
	if resp.StatusCode/100 == 2 {
		return reply, err
	}
	message := strings.Join(strings.Fields(c.redact(string(reply), resp.Request)), " ")
	err = &statusError{resp.StatusCode, fmt.Sprintf("%.*s", maxReasonBytes, strings.ToValidUTF8(message, "?"))}
	return nil, retry.AsAsked(err, resp.Header)
}

var errNoAnswer = errors.New("no answer")

// redact removes the request's secrets from a reply, since some servers echo them
// in error messages.
func (c client) redact(reply string, req *http.Request) string {
	_, password, _ := req.BasicAuth()
	_, credentials, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	secrets := []string{credentials, password}
	for name, header := range c.config.HTTP.Headers {
		if len(header.Secrets)+len(header.Files) > 0 {
			secrets = append(secrets, req.Header.Values(name)...)
		}
	}
	for _, u := range []*url.URL{c.config.URL.Value, c.config.QueryURL.Value} {
		if u == nil {
			continue
		}
		for name, values := range u.Query() {
			if !slices.Contains(storeParams, name) {
				secrets = append(secrets, values[0], url.QueryEscape(values[0]))
			}
		}
	}
	for _, secret := range secrets {
		if secret != "" {
			reply = strings.ReplaceAll(reply, secret, "<secret>")
		}
	}
	return reply
}

// get decodes the JSON at u into reply.
func (c client) get(ctx context.Context, u *url.URL, reply any) error {
	body, err := c.do(ctx, http.MethodGet, u, nil, nil)
	return decode(body, err, reply)
}

// post sends a form and, unless reply is nil, decodes the JSON response into it.
func (c client) post(ctx context.Context, u *url.URL, form url.Values, reply any) error {
	body, err := c.do(ctx, http.MethodPost, u, http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, []byte(form.Encode()))
	return decode(body, err, reply)
}

func decode(body []byte, err error, reply any) error {
	if err != nil || reply == nil {
		return err
	}
	if err := json.Unmarshal(body, reply); err != nil {
		return fmt.Errorf("the reply is not that of the expected API: %w", err)
	}
	return nil
}

// withParams returns a copy of u with params added.
func withParams(u *url.URL, params url.Values) *url.URL {
	with, query := *u, u.Query()
	maps.Copy(query, params)
	with.RawQuery = query.Encode()
	return &with
}
