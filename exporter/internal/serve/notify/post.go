package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/retry"
)

const timeout = 30 * time.Second

// A refusal is a permanent rejection of one message, which is dropped so that it
// does not block the rest. Status 400 does not count, because a wrong URL gets it
// too.
type refusal struct{ error }

// post sends a body as JSON. The URL is treated as a secret, because those of chat
// services contain a token: errors name only the host.
func post(ctx context.Context, d *config.Destination, body any) error {
	address, err := d.Address()
	if err != nil {
		return err
	}
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint(d.Format, *address), bytes.NewReader(text))
	if err != nil {
		return errors.New("the URL is not valid")
	}
	req.Header.Set("Content-Type", "application/json")
	// Follow no redirects: they turn a POST into a GET, and a login page would then
	// look like success.
	client := http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return fmt.Errorf("%s: %s", address.Host, withoutSecrets(errors.Unwrap(err).Error(), address))
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		reason, _ := io.ReadAll(io.LimitReader(resp.Body, 8<<10)) // If this fails, the status is enough.
		err = retry.AsAsked(fmt.Errorf("%s answered %s: %.200s", address.Host, resp.Status, withoutSecrets(string(bytes.TrimSpace(reason)), address)), resp.Header)
	}
	if resp.StatusCode == http.StatusRequestEntityTooLarge || resp.StatusCode == http.StatusUnprocessableEntity {
		return refusal{err}
	}
	return err
}

// endpoint completes a URL as a format needs it.
func endpoint(format string, u url.URL) string {
	switch {
	case format == config.FormatAlertmanager && !strings.HasSuffix(u.Path, alertmanagerPath):
		return u.JoinPath(alertmanagerPath).String()
	case format == config.FormatDiscord:
		// Without this, Discord answers with success before it has stored the message.
		query := u.Query()
		query.Set("wait", "true")
		u.RawQuery = query.Encode()
	}
	return u.String()
}

// withoutSecrets takes the pieces of a URL out of a reply, since error pages often repeat the request.
func withoutSecrets(text string, u *url.URL) string {
	const shortestSecret = 6 // Shorter pieces are words such as "api".
	password, _ := u.User.Password()
	pieces := strings.Split(u.Path+"/"+u.EscapedPath(), "/")
	for _, values := range u.Query() {
		for _, value := range values {
			pieces = append(pieces, value, url.QueryEscape(value))
		}
	}
	for _, piece := range append(pieces, password) {
		if len(piece) >= shortestSecret {
			text = strings.ReplaceAll(text, piece, "…")
		}
	}
	return text
}
