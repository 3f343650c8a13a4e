package triage

import (
	"strings"
	"testing"

	"github.com/benchtail/benchtail/exporter/internal/history"
)

func TestAPanicInOneSuiteLeavesTheOthersJudged(t *testing.T) {
	s := newSuite(t)
	for _, s.labels.Suite = range []string{"bad", "good"} {
		s.add(0, 20, 1)
		s.add(20, 25, 2)
	}
	s.triage.onSeries = func(series *history.Series) {
		if series.Track.Suite == "bad" {
			panic("boom")
		}
	}
	s.sync()
	if alerts, err := s.told("BenchmarkRegression"), s.triage.Problem(); alerts[0].Labels["suite"] != "good" || err == nil || !strings.Contains(err.Error(), `"bad" is not being judged`) {
		t.Fatalf("got %+v and the problem %v", alerts, err)
	}

	s.triage.onSeries, s.now = nil, s.now.Add(retryFailedAfter)
	if s.sync(); s.told("BenchmarkRegression")[0].Labels["suite"] != "bad" || s.triage.Problem() != nil {
		t.Errorf("got the problem %v", s.triage.Problem())
	}
}
