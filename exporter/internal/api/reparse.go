package api

import "context"

// ReparsePath is the route of [Reparse].
const ReparsePath = Prefix + "reparse"

// Reparse asks for about a second's work on the stored drops.
type Reparse struct {
	Suite  string `json:"suite,omitempty"`
	DryRun bool   `json:"dry_run,omitempty"`
	// After is the Next of the reply before, or 0 to begin.
	After int64 `json:"after,omitempty"`
}

// Reparsed is the reply to [Reparse].
type Reparsed struct {
	Read int `json:"read"`
	// Drops are those of them that have changed, or cannot be read.
	Drops     []ReparsedDrop `json:"drops"`
	Remaining int            `json:"remaining"`
	// Next is 0 after the last.
	Next int64 `json:"next"`
}

// A ReparsedDrop is a stored file that is not read as it was.
type ReparsedDrop struct {
	Path string `json:"path"`
	// A result that changes counts as both.
	Added     int `json:"added"`
	Withdrawn int `json:"withdrawn"`
	// Cause is why it cannot be read. It then keeps its results.
	Cause string `json:"cause,omitempty"`
}

// Reparse has some of the stored drops parsed again.
func (c Client) Reparse(ctx context.Context, r Reparse) (reply Reparsed, err error) {
	err = c.postJSON(ctx, ReparsePath, r, &reply)
	return reply, err
}
