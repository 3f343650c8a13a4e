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
	// SidePath answers with a [compare.Side], for a client that has the others in files.
	SidePath = ComparePath + "/side"
)

// Compare compares sides that the daemon has. The suite may be empty.
func (c Client) Compare(ctx context.Context, suite, base string, heads []string) (*compare.Report, error) {
	report := new(compare.Report)
	return report, c.call(ctx, http.MethodGet, ComparePath, url.Values{"suite": {suite}, "base": {base}, "head": heads}, report)
}

// Side returns one side. If it is a base, head has the labels of the head as name=value.
func (c Client) Side(ctx context.Context, suite, name string, head []string) (side compare.Side, err error) {
	err = c.call(ctx, http.MethodGet, SidePath, url.Values{"suite": {suite}, "side": {name}, "head": head}, &side)
	return side, err
}
