package api

import (
	"context"
	"net/http"
	"net/url"

	"github.com/benchtail/benchtail/exporter/internal/judge/compare"
)

const (
	// ComparePath answers with a [compare.Report].
	ComparePath = Prefix + "compare"
	// SidePath answers with a [compare.Side], for a client that reads the other sides
	// from local files.
	SidePath = ComparePath + "/side"
)

// Compare asks the daemon to compare each of heads with base. The suite may be
// empty.
func (c Client) Compare(ctx context.Context, suite, base string, heads []string) (*compare.Report, error) {
	report := new(compare.Report)
	return report, c.call(ctx, http.MethodGet, ComparePath, url.Values{"suite": {suite}, "base": {base}, "head": heads}, report)
}

// Side returns the results of one side. When asking for a base, pass the head's
// labels in head, as name=value, so that the daemon can choose a matching one.
func (c Client) Side(ctx context.Context, suite, name string, head []string) (side compare.Side, err error) {
	err = c.call(ctx, http.MethodGet, SidePath, url.Values{"suite": {suite}, "side": {name}, "head": head}, &side)
	return side, err
}
