package api

import "context"

// TestNotifyPath takes a [TestNotify], and answers with [Findings], one for each destination.
const TestNotifyPath = Prefix + "test-notify"

// TestNotify asks for a test message.
type TestNotify struct {
	// Labels pick the destinations as an alert's would. With none, all are picked.
	Labels map[string]string `json:"labels,omitempty"`
}

// TestNotify has the daemon send a test message, and returns how each destination answered.
func (c Client) TestNotify(ctx context.Context, labels map[string]string) ([]Finding, error) {
	var reply Findings
	err := c.postJSON(ctx, TestNotifyPath, TestNotify{labels}, &reply)
	return reply.Findings, err
}
