package sink

import (
	"errors"
	"net/http"
	"strings"

	"golang.org/x/oauth2"
)

// A tokenTransport wraps a transport that first fetches an OAuth 2 token. That
// fetch ignores the request's deadline, and its errors repeat the endpoint's reply,
// which may hold the client's secret.
type tokenTransport struct{ next http.RoundTripper }

func (t tokenTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	type outcome struct {
		resp *http.Response
		err  error
	}
	done := make(chan outcome)
	go func() {
		resp, err := t.next.RoundTrip(req)
		select {
		case done <- outcome{resp, err}:
		case <-req.Context().Done():
			if err == nil {
				resp.Body.Close()
			}
		}
	}()
	select {
	case o := <-done:
		return o.resp, tokenError(o.err)
	case <-req.Context().Done():
		return nil, req.Context().Err()
	}
}

// tokenError gives a refusal by the token endpoint a status that says what to do.
// Its own would mislead: a 400 from the server means that the samples are bad.
func tokenError(err error) error {
	refused, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return err
	}
	status := http.StatusUnauthorized
	if code := refused.Response.StatusCode; code >= http.StatusInternalServerError || code == http.StatusTooManyRequests {
		status = http.StatusServiceUnavailable
	}
	return &statusError{status, strings.TrimSpace("oauth2.token_url answered " + refused.Response.Status + " " + refused.ErrorCode)}
}
