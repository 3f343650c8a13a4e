package grafana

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
)

const maxReplyBytes = 8 << 20

// client follows no redirects: they turn a POST into a GET, which would look like
// success.
var client = &http.Client{
	Timeout:       time.Minute,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

type request struct {
	method, path string
	query        url.Values
	// body and reply are JSON, and optional.
	body, reply any
}

func (u Upload) call(ctx context.Context, r request) error {
	var body bytes.Buffer
	if r.body != nil {
		if err := json.NewEncoder(&body).Encode(r.body); err != nil {
			return err
		}
	}
	target := u.Server.JoinPath(r.path)
	target.RawQuery = r.query.Encode()
	req, err := http.NewRequestWithContext(ctx, r.method, target.String(), &body)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+u.Token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes))
	if err != nil {
		return err
	}
	if resp.StatusCode/100 != 2 {
		var reply struct{ Message string }
		_ = json.Unmarshal(data, &reply) // A proxy's error page is not JSON, and leaves the message empty.
		return &statusError{resp.StatusCode, strings.ReplaceAll(reply.Message, u.Token, "<token>")}
	}
	if r.reply == nil {
		r.reply = &struct{}{}
	}
	if json.Unmarshal(data, r.reply) != nil {
		return errors.New("the answer is not that of Grafana's API; check the address, and any login proxy before it")
	}
	return nil
}

// A statusError is a reply with a status other than 2xx.
type statusError struct {
	status  int
	message string
}

func (r *statusError) Error() string {
	text := fmt.Sprintf("%d %s", r.status, http.StatusText(r.status))
	if r.message != "" {
		text += ": " + r.message
	}
	switch {
	case r.status == http.StatusUnauthorized:
		text += "; the token is wrong or has expired"
	case r.status == http.StatusForbidden:
		text += "; the service account needs the Editor role, and the right to edit the folder"
	case r.status == http.StatusNotFound && r.message == "":
		text += "; that is not Grafana's answer: check the address, and its path"
	case r.status/100 == 3:
		text += "; give the address that Grafana redirects to"
	}
	return text
}

func hasStatus(err error, status int) bool {
	r, ok := errors.AsType[*statusError](err)
	return ok && r.status == status
}

// isNotFound reports whether err is a 404 from Grafana itself. One from a proxy or
// a wrong path has no JSON message.
func isNotFound(err error) bool {
	r, ok := errors.AsType[*statusError](err)
	return ok && r.status == http.StatusNotFound && r.message != ""
}
