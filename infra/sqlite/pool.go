package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// busyTimeout is how long a statement waits for another process.
const busyTimeout = 10 * time.Second

// A pool is a fixed number of connections, and the statements prepared on them.
type pool struct {
	db    *sql.DB
	slots chan struct{} // first come, first served: database/sql picks a waiter at random

	mu    sync.Mutex
	stmts map[string]*sql.Stmt // closed with db
}

func newPool(path string, size int, options string) (*pool, error) {
	dsn := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: fmt.Sprintf("mode=rw&_busy_timeout=%d&%s", busyTimeout.Milliseconds(), options),
	}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return &pool{db: db, slots: make(chan struct{}, size), stmts: map[string]*sql.Stmt{}}, nil
}

// use waits for a connection, then calls f with the queries prepared. Only the
// wait can be cancelled: an interrupted statement would cost its connection,
// and leave the caller unsure whether it wrote.
func (p *pool) use(ctx context.Context, f func(context.Context, []*sql.Stmt) error, queries ...string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx = context.WithoutCancel(ctx)
	stmts, err := p.prepare(ctx, queries)
	if err != nil {
		return err
	}
	return f(ctx, stmts)
}

func (p *pool) prepare(ctx context.Context, queries []string) ([]*sql.Stmt, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	stmts := make([]*sql.Stmt, len(queries))
	for i, query := range queries {
		if p.stmts[query] == nil {
			stmt, err := p.db.PrepareContext(ctx, query) //nolint:sqlclosecheck // kept for the life of the pool
			if err != nil {
				return nil, err
			}
			p.stmts[query] = stmt
		}
		stmts[i] = p.stmts[query]
	}
	return stmts, nil
}

// exec runs a statement, and returns the number of rows that it changed.
func (p *pool) exec(ctx context.Context, query string, args ...any) (n int64, err error) {
	err = p.use(ctx, func(ctx context.Context, stmts []*sql.Stmt) error {
		result, err := stmts[0].ExecContext(ctx, args...)
		if err != nil {
			return err
		}
		n, err = result.RowsAffected()
		return err
	}, query)
	return n, err
}

// query runs a query, and calls scan for each row.
func (p *pool) query(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	return p.use(ctx, func(ctx context.Context, stmts []*sql.Stmt) error {
		rows, err := stmts[0].QueryContext(ctx, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for rows.Next() {
			if err := scan(rows); err != nil {
				return err
			}
		}
		return rows.Err()
	}, query)
}

// transact commits what f does, unless it fails.
func transact(ctx context.Context, db *sql.DB, f func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after a commit, and f's error says more
	if err := f(tx); err != nil {
		return err
	}
	return tx.Commit()
}
