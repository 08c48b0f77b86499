package sqlite

import (
	"context"
	"database/sql"
	"fmt"
	"path"
	"time"

	"harness/internal/store"
)

var _ store.Store = (*DB)(nil)

const (
	liveItems = `SELECT dir || name, version, expires, value FROM items WHERE (expires IS NULL OR expires > ?)`
	getItem   = liveItems + ` AND dir = ? AND name = ?`
	listItems = liveItems + ` AND dir = ? ORDER BY name`

	// Both take dir, name, version, expires, value and the time.
	createItem = `INSERT INTO items (dir, name, version, expires, value) VALUES (?1, ?2, ?3 + 1, ?4, ?5)
		ON CONFLICT DO UPDATE SET version = ?3 + 1, expires = ?4, value = ?5 WHERE expires <= ?6`
	updateItem = `UPDATE items SET version = ?3 + 1, expires = ?4, value = ?5
		WHERE dir = ?1 AND name = ?2 AND version = ?3 AND (expires IS NULL OR expires > ?6)`
)

// Get implements [store.Store].
func (db *DB) Get(ctx context.Context, key string) (store.Item, error) {
	item := store.Item{Key: key}
	scan := func(rows *sql.Rows) (err error) {
		item, err = scanItem(rows)
		return err
	}
	dir, name := path.Split(key)
	if err := db.reader.query(ctx, scan, getItem, time.Now().UnixMicro(), dir, name); err != nil {
		return store.Item{}, fmt.Errorf("get %s: %w", key, err)
	}
	return item, nil
}

// Put implements [store.Store].
func (db *DB) Put(ctx context.Context, item store.Item) error {
	query := updateItem
	if item.Version == 0 {
		query = createItem
	}
	dir, name := path.Split(item.Key)
	expires := sql.NullInt64{Int64: item.Expires.UnixMicro(), Valid: !item.Expires.IsZero()}
	n, err := db.writer.exec(ctx, query, dir, name, item.Version, expires, item.Value, time.Now().UnixMicro())
	if err != nil {
		return fmt.Errorf("put %s: %w", item.Key, err)
	}
	if n == 0 {
		return store.ErrConflict
	}
	return nil
}

// List implements [store.Store].
func (db *DB) List(ctx context.Context, dir string) ([]store.Item, error) {
	var items []store.Item
	scan := func(rows *sql.Rows) error {
		item, err := scanItem(rows)
		items = append(items, item)
		return err
	}
	if err := db.reader.query(ctx, scan, listItems, time.Now().UnixMicro(), dir+"/"); err != nil {
		return nil, fmt.Errorf("list %s: %w", dir, err)
	}
	return items, nil
}

func scanItem(rows *sql.Rows) (store.Item, error) {
	var item store.Item
	var expires sql.NullInt64
	err := rows.Scan(&item.Key, &item.Version, &expires, &item.Value)
	if expires.Valid {
		item.Expires = time.UnixMicro(expires.Int64)
	}
	return item, err
}
