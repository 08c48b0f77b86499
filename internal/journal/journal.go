// Package journal keeps each run's events in the store, and prints them.
//
// Keys, which expire with the operator's journal_days:
//
//	run/OWNER/NAME/RUN               a Run
//	journal/OWNER/NAME/RUN/SEQUENCE  an agent.Event
package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"harness/agent"
	"harness/internal/store"
)

// A Run is one use of models for a pull request: a review, with its retries, or a command.
type Run struct {
	Repo    string    `json:"repo"` // OWNER/NAME
	Name    string    `json:"name"` // unique in the repository
	Number  int       `json:"number"`
	Head    string    `json:"head"`
	Purpose string    `json:"purpose"`
	Started time.Time `json:"started"`
}

// ID is unique in the store.
func (r Run) ID() string { return strings.ToLower(r.Repo) + "/" + r.Name }

// A Journal is an [agent.Journal] in a store.
type Journal struct {
	store store.Store
	run   Run
	keep  time.Duration
	next  atomic.Int64
}

// Open returns a run's journal, whose entries are kept for the given time.
func Open(s store.Store, run Run, keep time.Duration) *Journal {
	return &Journal{store: s, run: run, keep: keep}
}

// Append stores an event after all that are there.
func (j *Journal) Append(ctx context.Context, e agent.Event) error {
	for {
		n := j.next.Add(1)
		if n == 1 {
			if err := store.Create(ctx, j.store, "run/"+j.run.ID(), j.run, j.keep); err != nil && !errors.Is(err, store.ErrConflict) {
				return err
			}
		}
		// The place is taken if an earlier worker was still writing when this one began.
		if err := store.Create(ctx, j.store, fmt.Sprintf("journal/%s/%08d", j.run.ID(), n), e, j.keep); !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

// Events returns the events in order.
func (j *Journal) Events(ctx context.Context) ([]agent.Event, error) {
	events, err := list[agent.Event](ctx, j.store, "journal/"+j.run.ID())
	j.next.Store(int64(len(events)))
	return events, err
}

// Runs returns the runs of a repository that used a model, oldest first.
func Runs(ctx context.Context, s store.Store, repo string) ([]Run, error) {
	runs, err := list[Run](ctx, s, "run/"+strings.ToLower(repo))
	slices.SortStableFunc(runs, func(a, b Run) int { return a.Started.Compare(b.Started) })
	return runs, err
}

func list[T any](ctx context.Context, s store.Store, dir string) ([]T, error) {
	items, err := s.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	values := make([]T, len(items))
	for i, item := range items {
		if values[i], err = store.Decode[T](item); err != nil {
			return nil, err
		}
	}
	return values, nil
}
