// Package queue wakes workers. A message only names a job: what there is to do
// is in the store, so a doubled or late message is harmless.
package queue

import (
	"context"
	"time"
)

// A Message says that a job may have work.
type Message struct {
	Job    string // the job's key
	Tenant string // tenants take turns, so that a busy one starves no other
	Urgent bool   // a person is waiting: it goes before the tenant's other messages
}

// A Delivery is a received Message.
type Delivery struct {
	Message
	Receipt string
}

// A Sender is the half of a Queue that a webhook needs.
type Sender interface {
	// Send stores a message, to be received no earlier than after delay.
	Send(ctx context.Context, m Message, delay time.Duration) error
}

// A Queue delivers each message at least once.
type Queue interface {
	Sender
	// Receive waits for a message, and hides it from other receivers for the
	// given time. Unless it is acknowledged, it then comes again.
	Receive(ctx context.Context, hide time.Duration) (Delivery, error)
	// Ack removes a message. Doing so twice, or late, is no error.
	Ack(ctx context.Context, d Delivery) error
}
