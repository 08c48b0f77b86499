package queuetest

import (
	"context"
	"errors"
	"testing"
	"time"

	"harness/internal/queue"
)

func job(name string) queue.Message { return queue.Message{Job: name, Tenant: "t"} }

func send(t *testing.T, q queue.Queue, m queue.Message, delay time.Duration) {
	t.Helper()
	if err := q.Send(t.Context(), m, delay); err != nil {
		t.Fatalf("Send(%+v): %v", m, err)
	}
}

func receive(t *testing.T, q queue.Queue, hide time.Duration, want queue.Message) queue.Delivery {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	d, err := q.Receive(ctx, hide)
	if err != nil || d.Message != want {
		t.Fatalf("Receive = %+v, %v; want %+v", d.Message, err, want)
	}
	return d
}

func ack(t *testing.T, q queue.Queue, d queue.Delivery) {
	t.Helper()
	if err := q.Ack(t.Context(), d); err != nil {
		t.Fatalf("Ack(%+v): %v", d, err)
	}
}

func expectNone(t *testing.T, q queue.Queue, wait time.Duration) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), wait)
	defer cancel()
	if d, err := q.Receive(ctx, long); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("Receive = %+v, %v; want it to wait until its deadline", d, err)
	}
}

// notBefore lets a backend round a time down to the millisecond.
func notBefore(t *testing.T, start time.Time, want time.Duration) {
	t.Helper()
	if got := time.Since(start); got < want-time.Millisecond {
		t.Errorf("the message came after %v, want at least %v", got, want)
	}
}
