package config

import (
	"errors"
	"time"
)

// QueryLimits bound what queries may cost.
type QueryLimits struct {
	QuerySeries      int      `yaml:"query_series"`
	QuerySamples     int      `yaml:"query_samples"`
	QueryMemoryMiB   int      `yaml:"query_memory_mib"`
	QueryTimeout     Duration `yaml:"query_timeout"`
	QueryConcurrency int      `yaml:"query_concurrency"`
}

func defaultQueryLimits() QueryLimits {
	return QueryLimits{QuerySeries: 1_000_000, QuerySamples: 50_000_000, QueryMemoryMiB: 384, QueryTimeout: Duration{2 * time.Minute}, QueryConcurrency: 20}
}

func (l *QueryLimits) validate() error {
	return errors.Join(
		positive("limits.query_series", l.QuerySeries),
		positive("limits.query_samples", l.QuerySamples),
		positive("limits.query_memory_mib", l.QueryMemoryMiB),
		positive("limits.query_timeout", l.QueryTimeout.Duration),
		positive("limits.query_concurrency", l.QueryConcurrency),
	)
}
