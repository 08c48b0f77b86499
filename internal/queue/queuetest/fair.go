package queuetest

import (
	"strings"
	"testing"

	"harness/internal/queue"
)

// Fair tests the exact order that the local queues promise: the tenant least
// recently served goes next, with its urgent messages first, else its oldest.
func Fair(t *testing.T, open func(t *testing.T) queue.Queue) {
	// "+a1" sends job a1 of tenant a, "~a1" sends it with a long delay, and
	// "a1" must be received next. "!" marks an urgent message.
	for _, tc := range []struct{ name, script string }{
		{"OldestFirst", "+a1 +a2 +a3 a1 a2 a3"},
		{"UrgentFirst", "+a1 +a2! +a3 +a4! a2! a4! a1 a3"},
		{"TenantsTakeTurns", "+c1 +c2 +c3 +a1 +a2 +b1 c1 a1 b1 c2 a2 c3"},
		{"NewcomerGoesNext", "+a1 +a2 a1 +b1 b1 a2"},
		{"UrgentWaitsForItsTurn", "+a1 +b1! +b2! +a2 a1 b1! a2 b2!"},
		{"TurnsOutlastMessages", "+a1 +b1 a1 b1 +b2 +a2 a2 b2"},
		{"DelayedHoldsNobodyUp", "~a1! ~b1 +b2 +b3 b2 b3 +a2 a2"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			q := open(t)
			for step := range strings.FieldsSeq(tc.script) {
				name := strings.TrimLeft(step, "+~")
				m := queue.Message{Job: name, Tenant: name[:1], Urgent: strings.HasSuffix(name, "!")}
				switch step[0] {
				case '+':
					send(t, q, m, 0)
				case '~':
					send(t, q, m, long)
				default:
					ack(t, q, receive(t, q, long, m))
				}
			}
		})
	}
}
