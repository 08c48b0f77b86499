package job

import (
	"context"
	"time"

	"harness/internal/store"
)

const (
	// relayHolds is less than the 15 minutes after which SQS hands a delayed message back.
	relayHolds = 10 * time.Minute
	// imminent is the wait below which no message is dropped, since a queue's clock may run ahead.
	imminent = 5 * time.Minute
)

// A relay records that a message was sent for a ticket's next run. Each signal adds a message, and
// each is passed on until the job is done. So without this, those of a job that is never done would pile up.
type relay struct {
	Due  time.Time `json:"due"`
	Sent time.Time `json:"sent"`
}

// covers reports whether the relayed message is still waiting, which makes any other a spare.
func (r relay) covers(due, now time.Time) bool {
	return r.Due.Equal(due) && now.Sub(r.Sent) < relayHolds && due.Sub(now) > imminent
}

// passOn sends the message for a ticket's next run.
func (r *Runner) passOn(ctx context.Context, t ticket) error {
	sent := relay{Due: t.Due, Sent: time.Now()}
	wait := t.Due.Sub(sent.Sent)
	if err := r.wake(ctx, t.Subject, t.awaited(), wait); err != nil || wait <= imminent {
		return err
	}
	// If this is not recorded, a spare message only lives longer.
	_, _ = store.Update(ctx, r.Store, ticketKey(t.Subject.Key()), keepTicket, func(t *ticket) error {
		t.Relay = sent
		return nil
	})
	return nil
}
