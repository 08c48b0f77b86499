package store

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

// Memory is a [Store] that lasts as long as the process.
type Memory struct {
	mu    sync.Mutex
	items map[string]Item
}

// NewMemory returns an empty store.
func NewMemory() *Memory { return &Memory{items: map[string]Item{}} }

// Get implements [Store].
func (m *Memory) Get(ctx context.Context, key string) (Item, error) {
	if err := ctx.Err(); err != nil {
		return Item{}, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return clone(m.live(key)), nil
}

// Put implements [Store].
func (m *Memory) Put(ctx context.Context, item Item) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.live(item.Key).Version != item.Version {
		return ErrConflict
	}
	item.Version++
	m.items[item.Key] = clone(item)
	return nil
}

// List implements [Store].
func (m *Memory) List(ctx context.Context, dir string) ([]Item, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	var items []Item
	for key := range m.items {
		if parent, _ := path.Split(key); parent != dir+"/" {
			continue
		}
		if item := m.live(key); item.Version != 0 {
			items = append(items, clone(item))
		}
	}
	slices.SortFunc(items, func(a, b Item) int { return strings.Compare(a.Key, b.Key) })
	return items, nil
}

// live returns the item as callers see it: absent once it has expired.
func (m *Memory) live(key string) Item {
	item, ok := m.items[key]
	if ok && (item.Expires.IsZero() || item.Expires.After(time.Now())) {
		return item
	}
	delete(m.items, key)
	return Item{Key: key}
}

func clone(item Item) Item {
	item.Value = slices.Clone(item.Value)
	return item
}
