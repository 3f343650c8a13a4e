// Package notify sends alerts to webhooks, chat services and Alertmanager, for
// installations in which no Prometheus evaluates the rules.
//
// Messages wait in the ledger's outbox, and each destination takes its own in order.
// One is removed only when it has been accepted or permanently rejected, or its destination
// is gone, so an outage or a restart loses none. A message may be sent twice,
// with the same id.
package notify

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/benchtail/benchtail/exporter/internal/config"
	"github.com/benchtail/benchtail/exporter/internal/health"
	"github.com/benchtail/benchtail/exporter/internal/ledger"
	"github.com/benchtail/benchtail/exporter/internal/retry"
)

// CheckName is the name of each destination's health check.
const CheckName = "alerts"

// A Notifier sends the outbox to destinations. One that is away does not hold up the others.
type Notifier struct {
	outbox ledger.Outbox
	alerts func() map[string]ledger.Alert
	log    *slog.Logger
	// resendEvery is how often an Alertmanager is reminded of the alerts that fire.
	resendEvery time.Duration

	queues  atomic.Pointer[[]*queue]
	changed chan struct{}
}

// A queue is the state of sending to one destination.
type queue struct {
	config.Destination
	failure atomic.Pointer[error]
	wake    chan struct{}
}

// New returns a Notifier for an outbox. It asks alerts for those that fire.
func New(destinations []config.Destination, outbox ledger.Outbox, alerts func() map[string]ledger.Alert, log *slog.Logger) *Notifier {
	n := &Notifier{outbox: outbox, alerts: alerts, log: log, resendEvery: time.Minute, changed: make(chan struct{}, 1)}
	n.queues.Store(new([]*queue))
	n.SetDestinations(destinations)
	return n
}

// SetDestinations replaces the destinations, also while it runs. Those that stay the same are not disturbed.
func (n *Notifier) SetDestinations(destinations []config.Destination) {
	old, queues := *n.queues.Load(), make([]*queue, len(destinations))
	for i, d := range destinations {
		queues[i] = &queue{Destination: d, wake: make(chan struct{}, 1)}
		if same := slices.IndexFunc(old, func(q *queue) bool { return reflect.DeepEqual(q.Destination, d) }); same >= 0 {
			queues[i] = old[same]
		}
	}
	n.queues.Store(&queues)
	signal(n.changed)
}

// Destinations returns the current ones.
func (n *Notifier) Destinations() (destinations []config.Destination) {
	for _, q := range *n.queues.Load() {
		destinations = append(destinations, q.Destination)
	}
	return destinations
}

// Checks returns a check for each destination, which fails if it did not accept the last message.
func (n *Notifier) Checks() (checks []health.Check) {
	for _, q := range *n.queues.Load() {
		checks = append(checks, health.Check{
			Subject: q.Name, Name: CheckName, Problem: q.problem,
			OK: "it has refused no alert", Advice: q.advice() + "; alerts wait in the ledger",
		})
	}
	return checks
}

func (q *queue) problem() error {
	if err := q.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (q *queue) advice() string {
	if q.FromFlag {
		return "check the URL in --webhook, and that the receiver runs"
	}
	return "check the entry's URL and format, and that the receiver runs"
}

// Run sends messages until ctx ends.
func (n *Notifier) Run(ctx context.Context) {
	stops := map[*queue]func(){}
	for {
		queues := *n.queues.Load()
		// A sender stops before its successor starts, which keeps the messages in order.
		for q, stop := range stops {
			if ctx.Err() != nil || !slices.Contains(queues, q) {
				stop()
				delete(stops, q)
			}
		}
		if ctx.Err() != nil && len(stops) == 0 {
			return
		}
		if err := n.dropOrphans(ctx); err != nil && ctx.Err() == nil {
			n.log.Warn("Cannot drop the alerts of destinations that are gone", "err", err)
		}
		for _, q := range queues {
			if stops[q] == nil {
				stops[q] = n.start(ctx, q)
			} else {
				signal(q.wake)
			}
		}
		select {
		case <-ctx.Done():
		case <-n.changed:
		case <-n.outbox.Posted():
		}
	}
}

// dropOrphans takes out the messages of destinations that are gone, which nothing would ever send.
func (n *Notifier) dropOrphans(ctx context.Context) error {
	messages, err := n.outbox.Messages(ctx)
	if err != nil {
		return err
	}
	// These are read after the messages, so that one that has just been added is among them.
	destinations := n.Destinations()
	for _, m := range messages {
		if m.Alert.To == nil && n.webhooks() == nil {
			m.Alert.To = []string{"webhook"} // An earlier release addressed no message.
		}
		for _, name := range m.Alert.To {
			if slices.ContainsFunc(destinations, func(d config.Destination) bool { return d.Name == name }) {
				continue
			}
			if err := n.outbox.Remove(ctx, m, name); err != nil {
				return err
			}
			n.log.Warn("Dropped an alert, since its destination is gone", "to", name, "summary", m.Alert.Summary, "resolved", !m.Alert.EndedAt.IsZero())
		}
	}
	return nil
}

// start sends a queue's messages in the background, until stop is called.
func (n *Notifier) start(ctx context.Context, q *queue) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var sender sync.WaitGroup
	sender.Go(func() {
		var resend <-chan time.Time
		if q.Format == config.FormatAlertmanager {
			resend = time.Tick(n.resendEvery)
		}
		for ctx.Err() == nil {
			retry.Forever(ctx, time.Minute, func() error { return n.sync(ctx, q) }, func(err error, pause time.Duration) {
				n.log.Warn("Cannot send an alert; it waits in the ledger", "to", q.Name, "err", err, "retry_in", pause.Round(time.Millisecond))
			})
			select {
			case <-ctx.Done():
			case <-q.wake:
			case <-resend:
			}
		}
	})
	return func() {
		cancel()
		sender.Wait()
	}
}

// sync sends a destination the messages that it has yet to get. It stops at the first error that is
// worth a retry.
func (n *Notifier) sync(ctx context.Context, q *queue) error {
	messages, err := n.outbox.Messages(ctx)
	if err != nil {
		return err
	}
	for _, m := range messages {
		if m.Alert.To == nil {
			m.Alert.To = n.webhooks() // An earlier release addressed no message.
		}
		if !slices.Contains(m.Alert.To, q.Name) {
			continue
		}
		if err := n.deliver(ctx, q, m.Alert.Summary, bodyOf(q.Format, m, time.Now())); err != nil {
			return err
		}
		if err := n.outbox.Remove(ctx, m, q.Name); err != nil {
			return err
		}
	}
	// The alerts are read after the messages, so that none fires again after its resolution.
	if q.Format == config.FormatAlertmanager {
		if body := reminder(n.alerts(), q.Name, time.Now()); len(body) > 0 {
			return n.deliver(ctx, q, "a reminder of all that fire", body)
		}
	}
	return nil
}

// deliver returns nil once a body need not be sent again.
func (n *Notifier) deliver(ctx context.Context, q *queue, summary string, body any) error {
	err := post(ctx, &q.Destination, body)
	if q.failure.Store(&err); errors.As(err, new(refusal)) {
		n.log.Error("A destination has permanently refused an alert", "to", q.Name, "summary", summary, "err", err)
		return nil
	}
	return err
}

func (n *Notifier) webhooks() (names []string) {
	for _, d := range n.Destinations() {
		if d.FromFlag {
			names = append(names, d.Name)
		}
	}
	return names
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
