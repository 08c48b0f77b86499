// Package ci diagnoses failed CI: with one comment on a pull request, and with one
// issue for each cause on the default branch.
//
// Keys:
//
//	ci/REPO/NUMBER            the failures of a pull request's head, and its comment
//	ci-branch/REPO            the default branch's open causes
//	signature/REPO/SIGNATURE  where a failure has been seen; it expires after 30 days
package ci

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"harness/bot/internal/check"
	"harness/bot/internal/job"
	"harness/bot/internal/post"
	"harness/bot/internal/workspace"
	"harness/internal/forge"
)

// Results is what is needed to know how a commit's CI went.
type Results interface {
	Runs(ctx context.Context, head string) ([]forge.Run, error)
	Jobs(ctx context.Context, run int64, attempt int) ([]forge.Job, error)
	JobLog(ctx context.Context, job int64) (io.ReadCloser, error)
	OutsideChecks(ctx context.Context, head string) ([]forge.OutsideCheck, error)
}

// GitHub is what the workflows need of a repository.
type GitHub interface {
	workspace.Source
	workspace.Roles
	post.Conversation
	Results
	Pull(ctx context.Context, number int) (forge.Pull, error)
	PullsWithHead(ctx context.Context, commit string) ([]forge.Pull, error)
	BranchRuns(ctx context.Context, workflow int64, branch string) ([]forge.Run, error)
	RerunFailed(ctx context.Context, run int64) error
}

// Tracker is what the workflows need of a repository's issues.
type Tracker interface {
	post.Issues
	EditIssue(ctx context.Context, number int, body string, open bool) error
}

// A Workflow diagnoses CI.
type Workflow struct {
	*workspace.Env
	GitHub  func(forge.Repo) GitHub
	Tracker func(forge.Repo) Tracker
}

// Route wakes the job of each pull request whose head is the commit. A fork's run
// names no pull request, so they are found by the commit alone.
func (w *Workflow) Route(ctx context.Context, j *job.Job) (time.Time, error) {
	if _, err := j.Notes(ctx); err != nil {
		return time.Time{}, err
	}
	numbers, err := check.PullsOf(ctx, w.Board.Store, j.Repo, j.Commit)
	if err == nil && len(numbers) == 0 {
		var pulls []forge.Pull
		pulls, err = w.GitHub(j.Repo).PullsWithHead(ctx, j.Commit)
		for _, pull := range pulls {
			numbers = append(numbers, pull.Number)
		}
	}
	for _, number := range numbers {
		err = cmp.Or(err, w.Board.Signal(ctx, job.Subject{Kind: job.CI, Repo: j.Repo, Number: number}, job.Note{}, 0))
	}
	return time.Time{}, err
}

// A Status is the CI of one commit.
type Status struct {
	Runs    []forge.Run // the newest of each workflow
	Outside []forge.OutsideCheck
}

// StatusOf reads a commit's CI. Without the permission to read Actions, it has no runs.
func StatusOf(ctx context.Context, github Results, head string) (Status, error) {
	runs, err := github.Runs(ctx, head)
	if err != nil && !forge.Permanent(err) {
		return Status{}, err
	}
	outside, err := github.OutsideChecks(ctx, head)
	return Status{newest(runs), outside}, err
}

// newest leaves out each run that a later one of the same workflow and event has superseded. It also leaves
// out a cancelled one whose workflow ran for another event: a push and its pull request may share a concurrency group.
func newest(runs []forge.Run) []forge.Run {
	latest := slices.DeleteFunc(slices.Clone(runs), func(r forge.Run) bool {
		return slices.ContainsFunc(runs, func(later forge.Run) bool {
			return later.Workflow == r.Workflow && later.Event == r.Event && later.ID > r.ID
		})
	})
	kept := slices.DeleteFunc(slices.Clone(latest), func(r forge.Run) bool {
		return r.Conclusion == "cancelled" && slices.ContainsFunc(latest, func(twin forge.Run) bool {
			return twin.Workflow == r.Workflow && twin.Conclusion != "cancelled" && twin.Conclusion != "skipped"
		})
	})
	slices.SortFunc(kept, func(a, b forge.Run) int { return cmp.Compare(a.ID, b.ID) })
	return kept
}

func failed(conclusion string) bool {
	return conclusion == "failure" || conclusion == "timed_out" || conclusion == "startup_failure"
}

// A Colour sums up a Status.
type Colour int

// The colours.
const (
	Absent Colour = iota // nothing has run to a result
	Running
	Red
	Green
)

// Colour is Green only if something passed and nothing failed, was cancelled or is still to come.
func (s Status) Colour() Colour {
	var conclusions []string
	for _, r := range s.Runs {
		conclusions = append(conclusions, r.Conclusion)
	}
	for _, c := range s.Outside {
		conclusions = append(conclusions, c.Conclusion)
	}
	unfinished := func(c string) bool { return c != "success" && c != "neutral" && c != "skipped" }
	switch {
	case slices.ContainsFunc(conclusions, failed):
		return Red
	case slices.ContainsFunc(conclusions, unfinished):
		return Running
	case slices.Contains(conclusions, "success"):
		return Green
	}
	return Absent
}
