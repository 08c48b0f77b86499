package store_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"harness/internal/store"
)

func TestARecordThatCannotBeReadIsNeverOverwritten(t *testing.T) {
	for stored, want := range map[string]string{
		`{"format": 2, "value": 1}`:          "newer harness",
		`{"value": {"n": 1}, "format": 2}`:   "newer harness",
		`{"format": 1, "value": "a string"}`: "decode key",
		`{"format": 1, "val`:                 "decode key",
	} {
		s := store.NewMemory()
		if err := s.Put(t.Context(), store.Item{Key: "key", Value: []byte(stored)}); err != nil {
			t.Fatal(err)
		}
		_, err := store.Update(t.Context(), s, "key", 0, func(*int) error { return nil })
		if item, _ := s.Get(t.Context(), "key"); err == nil || !strings.Contains(err.Error(), want) || item.Version != 1 {
			t.Errorf("%s: err = %v, version %d", stored, err, item.Version)
		}
	}
}

func TestOnlyTheLatestCopyOfARecordCanBeSaved(t *testing.T) {
	s, ctx := store.NewMemory(), t.Context()
	mine, err := store.Load[int](ctx, s, "key")
	if err != nil || mine.Exists() {
		t.Fatalf("an absent record loads as %+v, %v", mine, err)
	}
	stale := *mine
	if err := errors.Join(mine.Save(ctx, 0), mine.Save(ctx, 0)); err != nil || !mine.Exists() {
		t.Fatalf("saving twice: %v", err)
	}
	for _, err := range []error{stale.Save(ctx, 0), store.Create(ctx, s, "key", 1, 0)} {
		if !errors.Is(err, store.ErrConflict) {
			t.Errorf("err = %v, want a conflict", err)
		}
	}
}

func TestUpdateLosesNoChangeAndWritesNoOther(t *testing.T) {
	s := store.NewMemory()
	var wg sync.WaitGroup
	refusal := errors.New("refused")
	for i := range 60 {
		wg.Go(func() {
			outcome := []error{nil, store.ErrUnchanged, refusal}[i%3]
			_, err := store.Update(t.Context(), s, "key", 0, func(n *int) error { *n++; return outcome })
			if (err != nil) != errors.Is(outcome, refusal) {
				t.Errorf("a change that gave %v ended in %v", outcome, err)
			}
		})
	}
	wg.Wait()
	if r, err := store.Load[int](t.Context(), s, "key"); err != nil || r.Value != 20 {
		t.Errorf("record = %+v, %v; want 20", r, err)
	}
}
