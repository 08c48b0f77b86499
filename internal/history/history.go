// Package history keeps what became of each pull request, for the retro, for
// calibration, and for `harness stats` and `harness audit`.
//
// Keys:
//
//	history/REPO         the repository's name
//	history/REPO/NUMBER  a Pull
//	calibration/REPO     a Calibration
package history

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"harness/agent"
	"harness/internal/forge"
	"harness/internal/lang"
	"harness/internal/report"
	"harness/internal/store"
	"harness/review"
)

// A Pull is the record of one pull request.
type Pull struct {
	Repo   string    `json:"repo"`
	Number int       `json:"number"`
	Title  string    `json:"title"`
	Author string    `json:"author"`
	Seen   time.Time `json:"seen"` // when it got its first verdict
	Head   string    `json:"head"`
	Merged time.Time `json:"merged,omitzero"`
	// AtMerge is the gate's verdict on the head when it merged, or Unreviewed.
	AtMerge review.Verdict `json:"at_merge,omitempty"`

	Findings    []Finding              `json:"findings,omitempty"`
	Predictions []review.Prediction    `json:"predictions,omitempty"`
	Misses      []string               `json:"misses,omitempty"` // findings' IDs
	Overrides   []report.Override      `json:"overrides,omitempty"`
	Failures    []Failure              `json:"failures,omitempty"`
	Spent       map[string]agent.Spent `json:"spent,omitempty"` // by run
	Waits       map[string]float64     `json:"waits,omitempty"` // seconds from a push to its first verdict, by head
}

// Unreviewed is the verdict of a head that had none.
const Unreviewed review.Verdict = "unreviewed"

// A Finding is a finding with what was once true of it.
type Finding struct {
	report.Finding
	Blocked  bool `json:"blocked,omitempty"`
	Disputed bool `json:"disputed,omitempty"`
}

// FalsePositive reports whether a person showed a blocker to be wrong.
func (f Finding) FalsePositive() bool {
	return f.State == review.Waived && f.Waiver.Kind == "false-positive" || f.State == review.Refuted && f.Disputed
}

// A Failure is a CI failure that the change caused.
type Failure struct {
	Head    string `json:"head"`
	Job     string `json:"job"`
	Summary string `json:"summary"`
	Fix     string `json:"fix"`
}

// Take copies what a ledger has established.
func (p *Pull) Take(l review.Ledger, say lang.Language) {
	if p.Seen.IsZero() {
		p.Seen = time.Now()
	}
	p.Findings, p.Predictions, p.Misses = nil, l.Predictions, nil
	for _, f := range l.Findings {
		blocked := f.Severity.Grave() && f.Exempt == "" && (f.State != review.Refuted || f.Dispute != nil)
		p.Findings = append(p.Findings, Finding{report.Describe(f, say), blocked, f.Dispute != nil})
	}
	for _, f := range l.Misses() {
		p.Misses = append(p.Misses, f.ID)
	}
}

// Waited records how long a head waited for its first verdict.
func (p *Pull) Waited(head string, d time.Duration) {
	if p.Waits == nil {
		p.Waits = map[string]float64{}
	}
	if _, known := p.Waits[head]; !known {
		p.Waits[head] = d.Seconds()
	}
}

// Charge records what a run has cost so far.
func (p *Pull) Charge(run string, spent agent.Spent) {
	if p.Spent == nil {
		p.Spent = map[string]agent.Spent{}
	}
	if spent.Calls > p.Spent[run].Calls {
		p.Spent[run] = spent
	}
}

func key(repo forge.Repo, number int) string { return fmt.Sprintf("history/%d/%d", repo.ID, number) }

// Of returns a pull request's record, which is empty if there is none.
func Of(ctx context.Context, s store.Store, repo forge.Repo, number int) (Pull, error) {
	record, err := store.Load[Pull](ctx, s, key(repo, number))
	if err != nil {
		return Pull{}, err
	}
	return record.Value, nil
}

// Update changes a pull request's record. Several workflows write to it, each to its own fields.
func Update(ctx context.Context, s store.Store, repo forge.Repo, number int, change func(*Pull)) error {
	_, err := store.Update(ctx, s, fmt.Sprint("history/", repo.ID), 0, func(name *string) error {
		if *name == repo.String() {
			return store.ErrUnchanged
		}
		*name = repo.String()
		return nil
	})
	if err != nil {
		return err
	}
	_, err = store.Update(ctx, s, key(repo, number), 0, func(p *Pull) error {
		p.Repo, p.Number = repo.String(), number
		change(p)
		return nil
	})
	return err
}

// ErrNoRepo means that no pull request of that repository has been seen.
var ErrNoRepo = errors.New("no pull request of that repository has been reviewed")

// All returns the records of one repository, or of all for "", oldest first.
func All(ctx context.Context, s store.Store, repo string) ([]Pull, error) {
	repos, err := s.List(ctx, "history")
	if err != nil {
		return nil, err
	}
	var all []Pull
	for _, item := range repos {
		name, err := store.Decode[string](item)
		if err != nil {
			return nil, err
		}
		if repo != "" && !strings.EqualFold(name, repo) {
			continue
		}
		items, err := s.List(ctx, item.Key)
		if err != nil {
			return nil, err
		}
		pulls, err := store.DecodeAll[Pull](items)
		if err != nil {
			return nil, err
		}
		for _, p := range pulls {
			p.Repo = name // it may have been renamed
			all = append(all, p)
		}
	}
	if repo != "" && len(all) == 0 {
		return nil, ErrNoRepo
	}
	slices.SortStableFunc(all, func(a, b Pull) int { return a.Seen.Compare(b.Seen) })
	return all, nil
}
