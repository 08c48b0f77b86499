package sqlite

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"harness/internal/queue"
	"harness/internal/store"
)

// BenchmarkReceive receives, acknowledges and sends one message beside many others.
func BenchmarkReceive(b *testing.B) {
	for _, tc := range []struct {
		name              string
		messages, tenants int
		due               int64
	}{
		{"10000 of one tenant", 10_000, 1, 0},
		{"100000 of one tenant", 100_000, 1, 0},
		{"100000 of 10000 tenants", 100_000, 10_000, 0},
		{"100000 of 10000 tenants with nothing due", 100_000, 10_000, time.Now().Add(time.Hour).UnixMicro()},
	} {
		b.Run(tc.name, func(b *testing.B) {
			db, ctx := openAt(b, tempPath(b)), b.Context()
			_, err := db.writer.exec(ctx, `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT ?)
				INSERT INTO messages (job, tenant, urgent, due) SELECT 'job', 't' || (i % ?), 0, ? FROM n`, tc.messages, tc.tenants, tc.due)
			check(b, errors.Join(err, db.Send(ctx, queue.Message{Job: "job", Tenant: "t0"}, 0)))
			for b.Loop() {
				d, err := db.Receive(ctx, time.Hour)
				check(b, errors.Join(err, db.Ack(ctx, d), db.Send(ctx, d.Message, 0)))
			}
		})
	}
}

// BenchmarkBurst is the time until the last of 200 simultaneous webhooks is
// answered, while 32 workers write their journals without a pause.
func BenchmarkBurst(b *testing.B) {
	db := openAt(b, tempPath(b))
	ctx, stop := context.WithCancel(b.Context())
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	for w := range 32 {
		workers.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				err := db.Put(ctx, store.Item{Key: fmt.Sprintf("journal/%d/%d", w, i), Value: make([]byte, 8<<10)})
				if err != nil && ctx.Err() == nil {
					b.Error(err)
				}
			}
		})
	}
	for b.Loop() {
		var webhooks sync.WaitGroup
		for i := range 200 {
			webhooks.Go(func() {
				job := fmt.Sprint("pull/", i)
				err := errors.Join(bump(ctx, db, job+"/a"), bump(ctx, db, job+"/b"), bump(ctx, db, job+"/c"),
					db.Send(ctx, queue.Message{Job: job}, 0))
				if err != nil {
					b.Error(err)
				}
			})
		}
		webhooks.Wait()
	}
}
