package ledger

import (
	"context"
	"time"
)

// A Message is an entry in the outbox: an alert as it was when it began or ended.
type Message struct {
	ID    int64
	Alert Alert
}

// Posted returns a channel that receives once after one or more messages are added.
func (l Outbox) Posted() <-chan struct{} { return l.posted }

// Messages returns the messages in the outbox, oldest first.
func (l Outbox) Messages(ctx context.Context) ([]Message, error) {
	return collect(ctx, l.readers, func(m *Message) []any { return []any{&m.ID, fromJSON{&m.Alert}} }, `SELECT id, alert FROM outbox ORDER BY id`)
}

// Remove takes a message out of one destination's queue, and out of the outbox if that was the last.
// One that is stored without destinations is taken to have those of m.
func (l Outbox) Remove(ctx context.Context, m Message, destination string) error {
	return l.update(ctx, time.Now(), func(tx *transaction) error {
		// The stored list counts, since another destination may have left it after m was read.
		if err := tx.exec(`UPDATE outbox SET alert = json_set(alert, '$.to', json((
			SELECT json_group_array(value) FROM json_each(coalesce(alert ->> 'to', ?)) WHERE value != ?))) WHERE id = ?`,
			toJSON{m.Alert.To}, destination, m.ID); err != nil {
			return err
		}
		return tx.exec(`DELETE FROM outbox WHERE id = ? AND json_array_length(alert, '$.to') = 0`, m.ID)
	})
}
