package api

import (
	"context"
	"net/http"
)

// FormatsPath answers with [Formats].
const FormatsPath = Prefix + "formats"

// Formats are those that the daemon's configuration describes.
type Formats struct {
	// YAML is the list under the key "formats".
	YAML string `json:"yaml"`
}

// Formats asks for the daemon's described formats.
func (c Client) Formats(ctx context.Context) (reply Formats, err error) {
	err = c.call(ctx, http.MethodGet, FormatsPath, nil, &reply)
	return reply, err
}
