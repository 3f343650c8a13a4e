package api

import "context"

// ReparsePath is the route of [Reparse].
const ReparsePath = Prefix + "reparse"

// Reparse asks the daemon to parse stored files again. One request does about a
// second's work, so the client repeats it until all files are done.
type Reparse struct {
	Suite  string `json:"suite,omitempty"`
	DryRun bool   `json:"dry_run,omitempty"`
	// After is the Next of the previous reply, or 0 in the first request.
	After int64 `json:"after,omitempty"`
}

// Reparsed is the reply to [Reparse].
type Reparsed struct {
	Read int `json:"read"`
	// Drops lists the files read whose results have changed, or that can no longer be
	// parsed.
	Drops     []ReparsedDrop `json:"drops"`
	Remaining int            `json:"remaining"`
	// Next is the After of the next request, or 0 if all files are done.
	Next int64 `json:"next"`
}

// A ReparsedDrop is a stored file that now parses differently, or not at all.
type ReparsedDrop struct {
	Path string `json:"path"`
	// A result whose value changes counts as both added and withdrawn.
	Added     int `json:"added"`
	Withdrawn int `json:"withdrawn"`
	// Cause is why the file cannot be parsed. Its earlier results are then kept.
	Cause string `json:"cause,omitempty"`
}

// Reparse asks the daemon to parse the next few stored files again.
func (c Client) Reparse(ctx context.Context, r Reparse) (reply Reparsed, err error) {
	err = c.postJSON(ctx, ReparsePath, r, &reply)
	return reply, err
}
