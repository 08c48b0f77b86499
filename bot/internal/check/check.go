// Package check is the one publisher of a commit's check run. A check belongs to
// a commit, not to a pull request, so it is computed from every pull request that
// has the commit as its head, or that the commit's merge group holds.
//
// Keys:
//
//	check/REPO/COMMIT     what the commit stands for, and what was published
//	standing/REPO/NUMBER  a Standing, written by package pull
package check

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"harness/bot/internal/job"
	"harness/internal/forge"
)

// GitHub is what the workflow needs of a repository.
type GitHub interface {
	Pull(ctx context.Context, number int) (forge.Pull, error)
	PullsWithHead(ctx context.Context, commit string) ([]forge.Pull, error)
	CreateCheck(ctx context.Context, c forge.Check) (int64, error)
	UpdateCheck(ctx context.Context, id int64, c forge.Check) error
	FindCheck(ctx context.Context, name, head, externalID string) (int64, error)
}

// A Workflow publishes checks.
type Workflow struct {
	Board   job.Board
	GitHub  func(forge.Repo) GitHub
	Observe func(conclusion string)
}

type state struct {
	Members   []int      `json:"members,omitempty"` // pull requests that have had this head
	Group     *job.Group `json:"group,omitempty"`
	Followers []string   `json:"followers,omitempty"` // merge groups that hold this head
	Following []string   `json:"following,omitempty"` // the heads that this merge group holds
	Rerun     int64      `json:"rerun,omitempty"`     // the note of the latest Re-run

	Run run `json:"run"`
}

// run is the newest check run. Its ExternalID is saved before it is created, so
// that it can be found if the reply is lost.
type run struct {
	ExternalID string `json:"external_id"`
	ID         int64  `json:"id"`
	Conclusion string `json:"conclusion"` // the last one that was sent, whether or not it arrived
	Digest     string `json:"digest"`     // of the content that is known to have arrived
	Rerun      int64  `json:"rerun,omitempty"`
}

type publisher struct {
	*Workflow
	*job.Job
	github GitHub
	record *job.Record[state]
	state  *state
}

// Run makes the commit's check say what the standings say.
func (w *Workflow) Run(ctx context.Context, j *job.Job) (time.Time, error) {
	record, err := job.Claim[state](ctx, j, j.Key())
	if err != nil {
		return time.Time{}, err
	}
	p := &publisher{w, j, w.GitHub(j.Repo), record, record.Value}
	return time.Time{}, p.run(ctx)
}

func (p *publisher) run(ctx context.Context) error {
	rerun, err := p.takeNotes(ctx)
	if err != nil {
		return err
	}
	members, err := p.members(ctx)
	if err != nil {
		return err
	}
	if rerun {
		for _, s := range members {
			if err := p.Board.Signal(ctx, p.pull(s.Number), job.Note{Again: true}, 0); err != nil {
				return err
			}
		}
	}
	if err := p.publish(ctx, combine(p.Commit, members)); err != nil {
		return err
	}
	for _, group := range p.state.Followers {
		if err := p.Board.Signal(ctx, p.check(group), job.Note{}, 0); err != nil {
			return err
		}
	}
	return p.record.Save(ctx)
}

func (p *publisher) takeNotes(ctx context.Context) (rerun bool, err error) {
	notes, err := p.Notes(ctx)
	for _, note := range notes {
		p.state.Members = include(p.state.Members, note.Member)
		p.state.Followers = include(p.state.Followers, note.Follower)
		if note.Group != nil {
			p.state.Group = note.Group
		}
		if note.Again {
			rerun, p.state.Rerun = true, note.Seq
		}
	}
	return rerun, err
}

// include adds an item to a set, unless it is the zero value.
func include[T comparable](set []T, item T) []T {
	if item == *new(T) || slices.Contains(set, item) {
		return set
	}
	return append(set, item)
}

func (p *publisher) pull(number int) job.Subject {
	return job.Subject{Kind: job.Pull, Repo: p.Repo, Number: number}
}

func (p *publisher) check(commit string) job.Subject {
	return job.Subject{Kind: job.Check, Repo: p.Repo, Commit: commit}
}

func (p *publisher) publish(ctx context.Context, check forge.Check) (err error) {
	r := &p.state.Run
	if r.ExternalID != "" && r.ID == 0 {
		if r.ID, err = p.github.FindCheck(ctx, check.Name, check.Head, r.ExternalID); err != nil {
			return err
		}
	}
	digest := fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, check)))
	finished := r.Conclusion != "" && r.Digest != ""
	switch {
	case check.Conclusion == cancelled && (r.ID == 0 || finished):
		return nil
	case r.ID != 0 && r.Digest == digest && r.Rerun == p.state.Rerun:
		return nil
	case r.ID != 0 && r.Conclusion != "" && r.Digest == "" && check.Conclusion == "":
		// The run may or may not have ended. End it for sure, since another is about to take its place.
		if err := p.github.UpdateCheck(ctx, r.ID, combine(p.Commit, nil)); err != nil {
			return err
		}
		r.ID = 0
	case finished && (r.Conclusion != check.Conclusion || r.Rerun != p.state.Rerun):
		r.ID = 0 // a finished run cannot be reopened; the newest counts
	}
	if r.ID == 0 {
		r.ExternalID = "harness-" + rand.Text()
	}
	r.Conclusion, r.Digest, r.Rerun, check.ExternalID = check.Conclusion, "", p.state.Rerun, r.ExternalID
	if err := p.record.Save(ctx); err != nil {
		return err
	}
	if err := p.send(ctx, check); err != nil {
		return err
	}
	r.Digest = digest
	if check.Conclusion != "" {
		p.Observe(check.Conclusion)
		p.Log.Info("check published", "conclusion", check.Conclusion)
	}
	return nil
}

// send writes the check. If GitHub refuses its text, the conclusion goes out without it.
func (p *publisher) send(ctx context.Context, check forge.Check) error {
	write := func() (err error) {
		if r := &p.state.Run; r.ID != 0 {
			err = p.github.UpdateCheck(ctx, r.ID, check)
		} else {
			r.ID, err = p.github.CreateCheck(ctx, check)
		}
		return err
	}
	err := write()
	if errors.Is(err, forge.ErrRefused) {
		p.Log.Warn("check text refused", "error", err.Error())
		check.Summary, check.Text = "See the summary on the pull request.", ""
		err = write()
	}
	return err
}
