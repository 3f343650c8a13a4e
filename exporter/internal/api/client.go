package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"
)

// A Client talks to the daemon at Server.
type Client struct{ Server *url.URL }

// Runs returns the newest runs, all with a limit of 0, and the rejected files.
func (c Client) Runs(ctx context.Context, limit int) (runs Runs, err error) {
	err = c.call(ctx, http.MethodGet, RunsPath, url.Values{"limit": {strconv.Itoa(limit)}}, &runs)
	return runs, err
}

// Steps returns the open and suspected steps, or all.
func (c Client) Steps(ctx context.Context, all bool) ([]Step, error) {
	var reply Steps
	err := c.call(ctx, http.MethodGet, StepsPath, url.Values{"all": {strconv.FormatBool(all)}}, &reply)
	return reply.Steps, err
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

// Query runs an instant query at a time that the API understands, or now.
func (c Client) Query(ctx context.Context, expr, at string) (reply QueryReply, err error) {
	err = c.call(ctx, http.MethodPost, "/api/v1/query", url.Values{"query": {expr}, "time": {at}}, &reply)
	return reply, err
}

func (c Client) call(ctx context.Context, method, path string, params url.Values, reply any) error {
	target, form := c.Server.JoinPath(path), ""
	if method == http.MethodGet {
		target.RawQuery = params.Encode()
	} else {
		form = params.Encode()
	}
	req, err := http.NewRequestWithContext(ctx, method, target.String(), strings.NewReader(form))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return fmt.Errorf("no answer from %s (is benchtail running there? see --server): %w", c.Server.Redacted(), errors.Unwrap(err))
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		var failure Error
		if json.Unmarshal(body, &failure) == nil && failure.Error != "" {
			return errors.New(failure.Error)
		}
		return fmt.Errorf("%s answered %s", target.Redacted(), resp.Status)
	}
	if err := json.Unmarshal(body, reply); err != nil {
		return fmt.Errorf("%s did not answer as benchtail does: %w", target.Redacted(), err)
	}
	return nil
}
