package notify

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/api"
	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
)

// testLasts is how long the test alert fires in Alertmanager. It must outlast a usual group_wait.
const testLasts = 5 * time.Minute

// SendTest sends a test message to the destinations that match labels, or to all if there are
// no labels, and says how each answered. It skips the queues, so that the answer comes at once.
func (n *Notifier) SendTest(ctx context.Context, labels map[string]string) []api.Finding {
	now := time.Now().UTC().Truncate(time.Millisecond)
	a := ledger.Alert{
		Name: "BenchtailTest", Labels: labels, StartedAt: now,
		Summary: "benchtail: this is a test", Description: `It was sent by "benchtail test-notify". Nothing is wrong.`,
	}
	// Labels may name another alert or severity, to see where that would go.
	asked := a.AllLabels()
	maps.Copy(asked, labels)
	queues := slices.DeleteFunc(slices.Clone(*n.queues.Load()), func(q *queue) bool { return len(labels) > 0 && !q.Matches(asked) })
	findings := make([]api.Finding, len(queues))
	var senders sync.WaitGroup
	for i, q := range queues {
		senders.Go(func() {
			body := bodyOf(q.Format, ledger.Message{Alert: a}, now)
			if q.Format == config.FormatAlertmanager {
				body = []postableAlert{forAlertmanager(a, now.Add(testLasts))}
			}
			f := api.Finding{Subject: q.Name, Check: q.Format, Verdict: api.FindingOK, Detail: "it accepted the message"}
			if err := post(ctx, &q.Destination, body); err != nil {
				f.Verdict, f.Detail, f.Advice = api.FindingFault, err.Error(), q.advice()
			}
			findings[i] = f
		})
	}
	senders.Wait()
	if len(findings) == 0 {
		return []api.Finding{{Subject: "alerts", Check: "routing", Verdict: api.FindingFault, Detail: "no destination gets it", Advice: "add an entry to notify, or give --webhook"}}
	}
	return findings
}
