package api

import (
	"context"
	"io"
	"net/http"
)

// ProfilesPath is followed by a profile's id, and answers with its file.
const ProfilesPath = Prefix + "profiles/"

// Profile returns a profile's file, or the first maxBytes of it.
func (c Client) Profile(ctx context.Context, id string, maxBytes int64) ([]byte, error) {
	resp, err := c.send(ctx, http.MethodGet, ProfilesPath+id, nil, "", nil, requestTimeout)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, decode(resp, c.Server.JoinPath(ProfilesPath, id).Redacted(), new(Error))
	}
	return io.ReadAll(io.LimitReader(resp.Body, maxBytes))
}
