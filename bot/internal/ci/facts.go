package ci

import (
	"context"
	"fmt"
	"slices"
	"time"

	"harness/internal/cilog"
	"harness/internal/forge"
	"harness/internal/lang"
	"harness/internal/markdown"
	"harness/internal/report"
	"harness/internal/store"
)

// facts are what code, not a model, has found out about whether a failure is flaky or the base's.
type facts struct {
	Base      comparison `json:"base,omitempty"` // the same job, in the base branch's latest run
	BaseHead  string     `json:"base_head,omitempty"`
	Earlier   comparison `json:"earlier,omitempty"`   // the same job, in the attempt before
	Elsewhere []int      `json:"elsewhere,omitempty"` // other pull requests with the same signature; 0 is the default branch
}

type comparison string

const (
	passes      comparison = "passes"
	failsAlike  comparison = "fails alike"
	failsUnlike comparison = "fails otherwise"
)

func (f facts) suggestFlaky() bool {
	return f.Earlier == passes || f.Earlier == failsUnlike || len(f.Elsewhere) > 0 && f.Base != failsAlike
}

// sentences say the facts, as plain text with code spans.
func (f facts) sentences(say lang.Language) []string {
	var all []string
	switch base := markdown.Code(report.Short(f.BaseHead)); f.Base {
	case passes:
		all = append(all, say.F("The same job passes on the base branch, at %s.", base))
	case failsAlike:
		all = append(all, say.F("The same job fails with the same error on the base branch, at %s.", base))
	case failsUnlike:
		all = append(all, say.F("The same job fails on the base branch too, at %s, but the same error was not seen there.", base))
	}
	switch f.Earlier {
	case passes:
		all = append(all, say.F("The attempt before passed, on the same commit."))
	case failsAlike:
		all = append(all, say.F("The attempt before failed with the same error."))
	case failsUnlike:
		all = append(all, say.F("The attempt before failed too, but the same error was not seen there."))
	}
	if n := len(f.Elsewhere); n > 0 {
		all = append(all, say.N(n, "The same error was seen on %d other pull request or branch in the last 30 days.",
			"The same error was seen on %d other pull requests or branches in the last 30 days."))
	}
	return all
}

func (e *examiner) gather(ctx context.Context, run forge.Run, failure Failure) (f facts, err error) {
	if run.Attempt > 1 {
		if f.Earlier, err = e.compare(ctx, run.ID, run.Attempt-1, failure); err != nil {
			return f, err
		}
	}
	if e.baseRef != "" {
		runs, err := e.github.BranchRuns(ctx, run.Workflow, e.baseRef)
		if err != nil {
			return f, err
		}
		if i := slices.IndexFunc(runs, func(r forge.Run) bool { return concluded(r) && r.Head != e.head }); i >= 0 {
			f.BaseHead = runs[i].Head
			if f.Base, err = e.compare(ctx, runs[i].ID, runs[i].Attempt, failure); err != nil {
				return f, err
			}
		}
	}
	f.Elsewhere, err = e.sighted(ctx, failure.Signature)
	return f, err
}

// concluded reports whether a run of a branch says something about that branch.
func concluded(r forge.Run) bool {
	return !r.Fork && r.Event != "pull_request" && r.Event != "pull_request_target" && (r.Conclusion == "success" || failed(r.Conclusion))
}

// compare says how the failure's first job went in another attempt or run, or "" if it is not there.
func (e *examiner) compare(ctx context.Context, run int64, attempt int, failure Failure) (comparison, error) {
	jobs, err := e.github.Jobs(ctx, run, attempt)
	i := slices.IndexFunc(jobs, func(j forge.Job) bool { return j.Name == failure.Jobs[0].Name })
	switch {
	case forge.Permanent(err):
		return "", nil
	case err != nil || i < 0:
		return "", err
	case jobs[i].Conclusion == "success":
		return passes, nil
	case !failed(jobs[i].Conclusion):
		return "", nil
	}
	log, err := e.github.JobLog(ctx, jobs[i].ID)
	if forge.Permanent(err) {
		return failsUnlike, nil
	} else if err != nil {
		return "", err
	}
	defer log.Close()
	excerpt, err := cilog.Cut(log, excerptChars)
	if excerpt.Signature != "" && excerpt.Signature == failure.Signature {
		return failsAlike, err
	}
	return failsUnlike, err
}

type sighting struct {
	Number int       `json:"number"`
	At     time.Time `json:"at"`
}

// sighted records that a signature was seen here, and returns where else it has been.
func (e *examiner) sighted(ctx context.Context, signature string) ([]int, error) {
	const keep, most = 30 * 24 * time.Hour, 20
	if signature == "" {
		return nil, nil
	}
	var elsewhere []int
	_, err := store.Update(ctx, e.Board.Store, fmt.Sprintf("signature/%d/%s", e.job.Repo.ID, signature), keep, func(all *[]sighting) error {
		*all = slices.DeleteFunc(*all, func(s sighting) bool { return s.Number == e.job.Number || time.Since(s.At) > keep })
		elsewhere = nil
		for _, s := range *all {
			elsewhere = append(elsewhere, s.Number)
		}
		*all = append((*all)[max(0, len(*all)-most):], sighting{e.job.Number, time.Now()})
		return nil
	})
	return elsewhere, err
}
