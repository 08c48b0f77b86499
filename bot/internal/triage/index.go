package triage

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"harness/bot/internal/job"
	"harness/internal/forge"
	"harness/internal/markdown"
	"harness/internal/mask"
	"harness/internal/similar"
	"harness/internal/store"
)

const (
	shardSize = 100 // issue numbers
	// pagesEach is how many pages of 100 issues one run reads, so that a backfill shares the rate limit.
	pagesEach = 10
	// cachedRepos is how many repositories' indexes a process keeps in memory.
	cachedRepos = 4
)

// A shard holds the text of neighbouring issues, by number.
type shard map[int]similar.Document

// A manifest says how far the copy of a repository's issues has come.
type manifest struct {
	Since    time.Time   `json:"since"` // the update time to go on from
	Page     int         `json:"page"`  // beyond the first, if a whole page has that one time
	Complete bool        `json:"complete"`
	Shards   map[int]int `json:"shards"` // how often each has been written
}

func manifestKey(repo forge.Repo) string     { return fmt.Sprint("issues/", repo.ID) }
func shardKey(repo forge.Repo, n int) string { return fmt.Sprintf("issues/%d/%d", repo.ID, n) }

// Index copies the issues that have changed. For a new repository that takes several runs.
func (w *Workflow) Index(ctx context.Context, j *job.Job) (time.Time, error) {
	if _, err := j.Notes(ctx); err != nil {
		return time.Time{}, err
	}
	// The copy begins with a repository's first triage, so none is made where triage is off.
	if begun, err := store.Load[manifest](ctx, w.Board.Store, manifestKey(j.Repo)); err != nil || !begun.Exists() {
		return time.Time{}, err
	}
	caughtUp, err := w.sync(ctx, j.Repo)
	if forge.Permanent(err) {
		j.Log.Warn("issues not readable", "error", err.Error())
		return time.Time{}, nil
	}
	if err != nil || caughtUp {
		return time.Time{}, err
	}
	return time.Now().Add(w.Operator.Timing.Retry), nil
}

// sync reads the next pages, and reports whether it came to the end. Several jobs may run it at once.
func (w *Workflow) sync(ctx context.Context, repo forge.Repo) (bool, error) {
	record, err := store.Load[manifest](ctx, w.Board.Store, manifestKey(repo))
	if err != nil {
		return false, err
	}
	at := record.Value
	for range pagesEach {
		issues, more, err := w.Tracker(repo).Issues(ctx, at.Since, at.Page+1)
		if err != nil {
			return false, err
		}
		written, err := w.save(ctx, repo, issues)
		if err != nil {
			return false, err
		}
		if n := len(issues); n > 0 && issues[n-1].Updated.After(at.Since) {
			at.Since, at.Page = issues[n-1].Updated, 0
		} else if more {
			at.Page++
		}
		if _, err := store.Update(ctx, w.Board.Store, manifestKey(repo), 0, func(m *manifest) error {
			m.advance(at, !more, written)
			return nil
		}); err != nil || !more {
			return err == nil, err
		}
	}
	return false, nil
}

func (m *manifest) advance(to manifest, complete bool, written []int) {
	if !to.Since.Before(m.Since) {
		m.Since, m.Page = to.Since, to.Page
	}
	if m.Complete = m.Complete || complete; m.Shards == nil {
		m.Shards = map[int]int{}
	}
	for _, n := range written {
		m.Shards[n]++
	}
}

func (w *Workflow) save(ctx context.Context, repo forge.Repo, issues []forge.Issue) (written []int, err error) {
	changed := map[int]shard{}
	for _, issue := range issues {
		if n := issue.Number / shardSize; !issue.IsPull {
			if changed[n] == nil {
				changed[n], written = shard{}, append(written, n)
			}
			changed[n][issue.Number] = document(issue)
		}
	}
	for _, n := range written {
		if _, err := store.Update(ctx, w.Board.Store, shardKey(repo, n), 0, func(s *shard) error {
			if *s == nil {
				*s = shard{}
			}
			maps.Copy(*s, changed[n])
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return written, nil
}

func document(issue forge.Issue) similar.Document {
	return similar.Document{Number: issue.Number, Title: mask.Text(issue.Title), Body: markdown.Clip(mask.Text(issue.Body), similar.MaxBody)}
}

// indexes keeps the search indexes of the repositories that were last asked about.
type indexes struct {
	mu     sync.Mutex
	byRepo map[int64]*index
}

type index struct {
	busy   chan struct{} // held while it is brought up to date and searched
	search *similar.Index
	shards map[int]int
	used   time.Time
}

func (c *indexes) of(repo int64) *index {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byRepo == nil {
		c.byRepo = map[int64]*index{}
	}
	if c.byRepo[repo] == nil {
		if len(c.byRepo) == cachedRepos {
			delete(c.byRepo, slices.MinFunc(slices.Collect(maps.Keys(c.byRepo)), func(a, b int64) int { return c.byRepo[a].used.Compare(c.byRepo[b].used) }))
		}
		c.byRepo[repo] = &index{busy: make(chan struct{}, 1), search: similar.NewIndex(), shards: map[int]int{}}
	}
	c.byRepo[repo].used = time.Now()
	return c.byRepo[repo]
}

// similarTo returns the older issues that are most like one.
func (w *Workflow) similarTo(ctx context.Context, repo forge.Repo, issue forge.Issue, limit int) ([]similar.Match, error) {
	x := w.indexes.of(repo.ID)
	select {
	case x.busy <- struct{}{}:
		defer func() { <-x.busy }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	m, err := store.Load[manifest](ctx, w.Board.Store, manifestKey(repo))
	if err != nil {
		return nil, err
	}
	for _, n := range slices.Sorted(maps.Keys(m.Value.Shards)) {
		if x.shards[n] == m.Value.Shards[n] {
			continue
		}
		s, err := store.Load[shard](ctx, w.Board.Store, shardKey(repo, n))
		if err != nil {
			return nil, err
		}
		for _, number := range slices.Sorted(maps.Keys(s.Value)) {
			x.search.Put(s.Value[number])
		}
		x.shards[n] = m.Value.Shards[n]
	}
	return x.search.Search(document(issue), limit), nil
}
