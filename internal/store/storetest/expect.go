package storetest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"harness/internal/store"
)

func get(t *testing.T, s store.Store, key string) store.Item {
	t.Helper()
	item, err := s.Get(t.Context(), key)
	if err != nil {
		t.Fatalf("Get(%q): %v", key, err)
	}
	return item
}

func put(t *testing.T, s store.Store, item store.Item) {
	t.Helper()
	if err := s.Put(t.Context(), item); err != nil {
		t.Fatalf("Put(%s): %v", describe(item), err)
	}
}

func refuse(t *testing.T, s store.Store, item store.Item) {
	t.Helper()
	if err := s.Put(t.Context(), item); !errors.Is(err, store.ErrConflict) {
		t.Fatalf("Put(%s) = %v, want ErrConflict", describe(item), err)
	}
}

// expect lets a backend round an expiry to the millisecond.
func expect(t *testing.T, s store.Store, want store.Item) {
	t.Helper()
	got := get(t, s, want.Key)
	if got.Key != want.Key || got.Version != want.Version || !bytes.Equal(got.Value, want.Value) ||
		got.Expires.Sub(want.Expires).Abs() > time.Millisecond {
		t.Fatalf("got %s, want %s", describe(got), describe(want))
	}
}

// expectKeys also checks that List and Get agree on each item.
func expectKeys(t *testing.T, s store.Store, dir string, want ...string) []store.Item {
	t.Helper()
	items, err := s.List(t.Context(), dir)
	if err != nil {
		t.Fatalf("List(%q): %v", dir, err)
	}
	var got []string
	for _, item := range items {
		got = append(got, item.Key)
		expect(t, s, item)
	}
	if !slices.Equal(got, want) {
		t.Errorf("List(%q) = %q, want %q", dir, got, want)
	}
	return items
}

func describe(item store.Item) string {
	return fmt.Sprintf("%q version %d, %d bytes %.16q, expires %v", item.Key, item.Version, len(item.Value), item.Value, item.Expires)
}
