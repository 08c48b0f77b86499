package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"harness/internal/queue"
)

var _ queue.Queue = (*DB)(nil)

// poll is how soon a receiver notices what another process sent.
const poll = time.Second

// Receiving first marks what has come due as ready. The choice then reads the
// head of two indexes, however many messages and tenants there are.
const (
	markReady = `UPDATE messages SET due = 0 WHERE due BETWEEN 1 AND ?`
	takeNext  = `UPDATE messages SET due = ? WHERE id = (
			SELECT id FROM messages INDEXED BY messages_ready
			WHERE due = 0 AND tenant = (
				SELECT name FROM tenants INDEXED BY tenants_ready WHERE ready > 0 ORDER BY turn, rowid LIMIT 1)
			ORDER BY urgent DESC, id LIMIT 1)
		RETURNING id, job, tenant, urgent`
	endTurn = `UPDATE tenants SET turn = (SELECT max(turn) + 1 FROM tenants) WHERE name = ?`
)

// Send implements [queue.Queue].
func (db *DB) Send(ctx context.Context, m queue.Message, delay time.Duration) error {
	var due int64
	if delay > 0 {
		due = time.Now().Add(delay).UnixMicro()
	}
	const insert = `INSERT INTO messages (job, tenant, urgent, due) VALUES (?, ?, ?, ?)`
	if _, err := db.writer.exec(ctx, insert, m.Job, m.Tenant, m.Urgent, due); err != nil {
		return fmt.Errorf("send %s: %w", m.Job, err)
	}
	db.wake()
	return nil
}

// Receive implements [queue.Queue].
func (db *DB) Receive(ctx context.Context, hide time.Duration) (queue.Delivery, error) {
	for {
		sent := db.nextSend() // before looking, or a Send in between would be missed
		wait, err := db.untilDue(ctx)
		if err != nil {
			return queue.Delivery{}, fmt.Errorf("receive: %w", err)
		}
		if wait <= 0 {
			d, err := db.take(ctx, hide)
			if err == nil {
				return d, nil
			}
			if !errors.Is(err, sql.ErrNoRows) {
				return queue.Delivery{}, fmt.Errorf("receive: %w", err)
			}
			continue // another receiver was quicker
		}
		select {
		case <-sent:
		case <-time.After(wait):
		case <-ctx.Done():
			return queue.Delivery{}, ctx.Err()
		}
	}
}

// Ack implements [queue.Queue].
func (db *DB) Ack(ctx context.Context, d queue.Delivery) error {
	if _, err := db.writer.exec(ctx, `DELETE FROM messages WHERE id = ?`, d.Receipt); err != nil {
		return fmt.Errorf("acknowledge %s: %w", d.Job, err)
	}
	return nil
}

// Waiting returns the number of messages that are due.
func (db *DB) Waiting(ctx context.Context) (int, error) {
	var n int
	scan := func(rows *sql.Rows) error { return rows.Scan(&n) }
	if err := db.reader.query(ctx, scan, `SELECT count(*) FROM messages WHERE due <= ?`, time.Now().UnixMicro()); err != nil {
		return 0, fmt.Errorf("count messages: %w", err)
	}
	return n, nil
}

// untilDue returns how long a receiver may sleep. It only reads, so an idle
// receiver never holds up a writer.
func (db *DB) untilDue(ctx context.Context) (time.Duration, error) {
	var due sql.NullInt64
	scan := func(rows *sql.Rows) error { return rows.Scan(&due) }
	if err := db.reader.query(ctx, scan, `SELECT min(due) FROM messages`); err != nil || !due.Valid {
		return poll, err
	}
	return min(poll, time.Until(time.UnixMicro(due.Int64))), nil
}

// take hides and returns the message whose turn it is, or [sql.ErrNoRows].
func (db *DB) take(ctx context.Context, hide time.Duration) (d queue.Delivery, err error) {
	err = db.writer.use(ctx, func(ctx context.Context, stmts []*sql.Stmt) error {
		return transact(ctx, db.writer.db, func(tx *sql.Tx) error {
			//nolint:sqlclosecheck // they end with the transaction
			mark, next, end := tx.StmtContext(ctx, stmts[0]), tx.StmtContext(ctx, stmts[1]), tx.StmtContext(ctx, stmts[2])
			now := time.Now()
			if _, err := mark.ExecContext(ctx, now.UnixMicro()); err != nil {
				return err
			}
			row := next.QueryRowContext(ctx, now.Add(max(hide, 0)).UnixMicro())
			if err := row.Scan(&d.Receipt, &d.Job, &d.Tenant, &d.Urgent); err != nil {
				return err
			}
			_, err := end.ExecContext(ctx, d.Tenant)
			return err
		})
	}, markReady, takeNext, endTurn)
	return d, err
}

// nextSend returns a channel that the next Send in this process closes.
func (db *DB) nextSend() <-chan struct{} {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.sent
}

func (db *DB) wake() {
	db.mu.Lock()
	defer db.mu.Unlock()
	close(db.sent)
	db.sent = make(chan struct{})
}
