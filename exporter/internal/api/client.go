package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// A Client talks to the daemon at Server.
type Client struct {
	Server *url.URL
	// Token is optional.
	Token string
}

// Runs returns the newest limit runs, or all runs if limit is 0, and the rejected
// files.
func (c Client) Runs(ctx context.Context, limit int) (runs Runs, err error) {
	err = c.call(ctx, http.MethodGet, RunsPath, url.Values{"limit": {strconv.Itoa(limit)}}, &runs)
	return runs, err
}

// A QueryReply is the reply of the Prometheus API to a query.
type QueryReply struct {
	Status string `json:"status"`
	Data   struct {
		Type   model.ValueType `json:"resultType"`
		Result json.RawMessage `json:"result"`
	} `json:"data"`
	Warnings []string `json:"warnings,omitempty"`
	Infos    []string `json:"infos,omitempty"`
}

// Query runs an instant query. The time at is in RFC 3339 or Unix seconds; if it
// is empty, the current time is used.
func (c Client) Query(ctx context.Context, expr, at string) (reply QueryReply, err error) {
	err = c.call(ctx, http.MethodPost, "/api/v1/query", url.Values{"query": {expr}, "time": {at}}, &reply)
	return reply, err
}

// Upload sends a file or an archive with the labels in params, and returns the
// outcome for each result file in it. A rejected file is reported in its outcome,
// not as an error.
func (c Client) Upload(ctx context.Context, params url.Values, file []byte) ([]UploadedFile, error) {
	var reply Upload
	err := c.do(ctx, http.MethodPost, DropsPath, params, "application/octet-stream", file, &reply)
	if len(reply.Files) > 0 {
		return reply.Files, nil
	}
	return nil, cmp.Or(err, error(&StatusError{http.StatusOK, c.Server.Redacted() + " did not say that it has stored the upload"}))
}

// A StatusError is an error reply from the daemon, or a reply that the client
// cannot understand.
type StatusError struct {
	Status  int
	Message string
}

func (e *StatusError) Error() string { return e.Message }

// Temporary reports whether the same request may succeed later.
func (e *StatusError) Temporary() bool {
	return e.Status >= http.StatusInternalServerError || e.Status == http.StatusTooManyRequests || e.Status == http.StatusRequestTimeout
}

func (c Client) call(ctx context.Context, method, path string, params url.Values, reply any) error {
	if method == http.MethodGet {
		return c.do(ctx, method, path, params, "", nil, reply)
	}
	return c.do(ctx, method, path, nil, "application/x-www-form-urlencoded", []byte(params.Encode()), reply)
}

func (c Client) postJSON(ctx context.Context, path string, request, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return c.do(ctx, http.MethodPost, path, nil, "application/json", body, reply)
}

const requestTimeout = 5 * time.Minute

// send makes a request and returns the response. A timeout of 0 means no limit.
func (c Client) send(ctx context.Context, method, path string, query url.Values, contentType string, body []byte, timeout time.Duration) (*http.Response, error) {
	target := c.Server.JoinPath(path)
	target.RawQuery = query.Encode()
	req, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	// If the URL has a password, use that for reading: the token may be one that only
	// allows uploads.
	if c.Token != "" && (c.Server.User == nil || method != http.MethodGet && strings.HasPrefix(path, Prefix)) {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	// Follow no redirects: they turn a POST into a GET, whose reply could look like
	// success.
	client := http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("no answer from %s (is benchtail running there? see --server): %w", c.Server.Redacted(), errors.Unwrap(err))
	}
	return resp, nil
}

// do makes a request, and decodes a JSON response into reply. It does so even if
// it returns an error, since an error reply may carry details.
func (c Client) do(ctx context.Context, method, path string, query url.Values, contentType string, body []byte, reply any) error {
	resp, err := c.send(ctx, method, path, query, contentType, body, requestTimeout)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return decode(resp, c.Server.JoinPath(path).Redacted(), reply)
}

func decode(resp *http.Response, where string, reply any) error {
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return err
	}
	var failure Error
	switch decodeErr := json.Unmarshal(body, reply); {
	case resp.StatusCode == http.StatusOK && decodeErr == nil:
		return nil
	case resp.StatusCode == http.StatusOK:
		failure.Error = fmt.Sprintf("%s did not answer as benchtail does: %v", where, decodeErr)
	case resp.StatusCode/100 == 3:
		failure.Error = fmt.Sprintf("%s answered %s: give --server the address that it redirects to", where, resp.Status)
	case json.Unmarshal(body, &failure) != nil || failure.Error == "":
		failure.Error = fmt.Sprintf("%s answered %s", where, resp.Status)
	}
	return &StatusError{resp.StatusCode, failure.Error}
}
