// Package retro turns what a merge cost into lessons, and proposes them for the
// repository's memory. It is two workflows: the retro of one pull request, and the
// one writer of a repository's memory. Neither has any say in a verdict.
//
// Keys:
//
//	retro/REPO/NUMBER  what a retro found
//	memory/REPO        the lessons that are pending or proposed
//	passed/REPO/PATH   lines that the gate passed, under the hash of their file's path
package retro

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"harness/agent"
	"harness/bot/internal/branch"
	"harness/bot/internal/job"
	"harness/bot/internal/post"
	"harness/bot/internal/workspace"
	"harness/internal/forge"
	"harness/internal/history"
	"harness/memory"
)

// GitHub is what the workflows need of a repository.
type GitHub interface {
	workspace.Source
	workspace.Roles
	post.Conversation
	branch.Git
	Pull(ctx context.Context, number int) (forge.Pull, error)
	Remarks(ctx context.Context, number int) ([]forge.Remark, error)
	PullsFrom(ctx context.Context, branch string) ([]forge.Pull, error)
	CreatePull(ctx context.Context, p forge.Proposal) (int, error)
	EditPull(ctx context.Context, number int, title, body string) error
	DeleteBranch(ctx context.Context, branch string) error
}

// A Workflow holds retros and writes memory.
type Workflow struct {
	*workspace.Env
	GitHub func(forge.Repo) GitHub
}

// outcome is what the retro of one pull request found.
type outcome struct {
	Serial  int64            `json:"serial"` // of the latest retro; zero before the first
	Asked   bool             `json:"asked,omitempty"`
	Events  []memory.Event   `json:"events,omitempty"`
	Lessons []memory.Lesson  `json:"lessons,omitempty"`
	Refused []memory.Refusal `json:"refused,omitempty"`
	Trouble string           `json:"trouble,omitempty"` // why no lesson could be asked for
	Record  *record          `json:"record,omitempty"`
	Comment post.Sticky      `json:"comment"`
}

type retro struct {
	*workspace.Workspace
	*job.Job
	github GitHub
	pull   forge.Pull
}

// Retro looks back on a merged pull request: once, and again whenever someone asks.
func (w *Workflow) Retro(ctx context.Context, j *job.Job) (time.Time, error) {
	saved, err := job.Claim[outcome](ctx, j, j.Key())
	if err != nil {
		return time.Time{}, err
	}
	notes, err := j.Notes(ctx)
	if err != nil {
		return time.Time{}, err
	}
	r := &retro{Job: j, github: w.GitHub(j.Repo)}
	if r.pull, err = r.github.Pull(ctx, j.Number); err != nil || r.pull.Merged.IsZero() {
		return time.Time{}, err
	}
	if r.Workspace, err = w.Loaded(ctx, j.Repo, r.github); err != nil {
		return time.Time{}, err
	}
	o, serial := saved.Value, int64(1)
	for _, note := range notes {
		if note.Again {
			serial = note.Seq
		}
	}
	if serial > o.Serial {
		*o = outcome{Serial: serial, Asked: serial > 1, Comment: o.Comment}
		if err := r.hold(ctx, o); err != nil {
			return time.Time{}, err
		}
		if err := saved.Save(ctx); err != nil {
			return time.Time{}, err
		}
	}
	// With no lesson too: the merge may have made an entry stale, or been the memory's own.
	if err := w.Board.Signal(ctx, job.Subject{Kind: job.Memory, Repo: j.Repo}, job.Note{Member: j.Number}, 0); err != nil || !o.Asked {
		return time.Time{}, err
	}
	if err := o.Comment.Set(ctx, r.github, saved, j.Number, post.Marker("retro")+o.account(r.Say())); err != nil && !forge.Permanent(err) {
		return time.Time{}, err
	}
	return time.Time{}, saved.Save(ctx)
}

func (r *retro) hold(ctx context.Context, o *outcome) error {
	if r.pull.HeadRef == branch.Memory && !r.pull.Fork {
		return nil
	}
	past, err := history.Of(ctx, r.Board.Store, r.Repo, r.Number)
	if err != nil {
		return err
	}
	if err := history.Calibrate(ctx, r.Board.Store, r.Repo, past); err != nil {
		return err
	}
	if r.pull.BaseRef != r.DefaultBranch {
		o.Trouble = r.Say().F("Lessons are about the default branch, and this was merged into another.")
		return nil
	}
	change, err := r.PullChange(ctx, r.pull)
	if err != nil {
		return err
	}
	if o.Events, err = r.events(ctx, past, change, o.Asked); err != nil {
		return err
	}
	if len(o.Events) > 0 {
		if err := r.learn(ctx, o, change); err != nil {
			return err
		}
	}
	o.Record, err = r.record(ctx, *o, change)
	return err
}

func (r *retro) learn(ctx context.Context, o *outcome, change workspace.Change) error {
	trusted, err := r.Trusted(ctx)
	if err != nil {
		return err
	}
	folder, err := memory.Load(ctx, trusted)
	if err != nil {
		return err
	}
	run := r.NewRun(r.Number, "retro", strconv.FormatInt(o.Serial, 36), r.pull.Head)
	session, _, err := r.Session(ctx, run)
	if err != nil {
		return err
	}
	o.Lessons, o.Refused, err = memory.Learn(ctx, session, memory.Retro{
		Source: fmt.Sprint("#", r.Number), Title: r.pull.Title, Events: o.Events, Files: change.Files,
		Code: trusted, Base: change.Base, Folder: folder, Withheld: r.Settings.Withheld, Language: r.Settings.Language,
	})
	const patience = 8 // failures in a row
	switch {
	case slices.ContainsFunc([]error{memory.ErrOneFamily, agent.ErrBudget}, func(kind error) bool { return errors.Is(err, kind) }),
		errors.Is(err, agent.ErrNoAnswer) && r.Failures >= patience:
		o.Trouble = r.Say().F("No lesson was drawn: %v.", err)
	case err != nil:
		return err
	}
	r.Log.Info("retro", "events", len(o.Events), "admitted", len(o.Lessons), "refused", len(o.Refused))
	return history.Update(ctx, r.Board.Store, r.Repo, r.Number, func(p *history.Pull) { p.Charge(run.Name, session.Spent()) })
}
