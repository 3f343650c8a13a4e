package gitlog

import (
	"context"
	"strings"
)

// MergeBase returns the last commit that two have in common, or nothing if the clone cannot tell.
func (c Clone) MergeBase(ctx context.Context, a, b string) string {
	out, _ := c.git(ctx, "", "merge-base", "--end-of-options", a, b) // It fails for a commit that it lacks.
	return strings.TrimSpace(out)
}
