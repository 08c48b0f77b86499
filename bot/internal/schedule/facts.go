package schedule

import (
	"context"
	"fmt"
	"strings"
	"time"

	"harness/bot/internal/branch"
	"harness/bot/internal/ci"
	"harness/internal/forge"
	"harness/internal/history"
	"harness/internal/prompt"
)

// maxFacts is how many issues or pull requests one run is told of.
const maxFacts = 100

// facts are what code gathers for a built-in skill. With no lines, no model is asked.
type facts struct {
	lines []string
	items []item // reported whatever the model says
}

func (f *facts) add(format string, args ...any) {
	if len(f.lines) < maxFacts {
		f.lines = append(f.lines, fmt.Sprintf(format, args...))
	}
}

var builtIn = map[string]func(*runner, context.Context, time.Time) (facts, error){
	"triage": (*runner).issues, "ci-summary": (*runner).failures, "commit-brief": (*runner).merges, "calibration": (*runner).calibration,
}

func (r *runner) issues(ctx context.Context, since time.Time) (f facts, err error) {
	const maxPages = 5
	for page, more := 1, true; more && page <= maxPages; page++ {
		var issues []forge.Issue
		if issues, more, err = r.tracker.Issues(ctx, since, page); err != nil {
			return f, err
		}
		for _, i := range issues {
			if i.Open && !i.IsPull && !i.ByBot {
				f.add("Issue %d [%s]: %s. %s", i.Number, strings.Join(i.Labels, ", "), i.Title, prompt.Tidy(i.Body, 300))
			}
		}
	}
	return f, nil
}

func (r *runner) failures(ctx context.Context, since time.Time) (f facts, err error) {
	causes, err := ci.Causes(ctx, r.Board.Store, r.Repo)
	for _, c := range causes {
		if c.Green == "" || c.Updated.After(since) {
			f.add("On the default branch, issue %d, in %s (%s; failed runs: %d; passes again: %t): %s",
				c.Issue, c.Failure.Name, c.Failure.Cause, c.Times, c.Green != "", c.Failure.Summary)
		}
	}
	if err != nil {
		return f, err
	}
	merged, err := r.merged(ctx, since)
	for _, m := range merged {
		for _, failure := range m.past.Failures {
			f.add("On pull request %d, since merged, in %s: %s", m.Number, failure.Job, failure.Summary)
		}
	}
	return f, err
}

type merge struct {
	forge.Pull
	past history.Pull
}

func (r *runner) merged(ctx context.Context, since time.Time) ([]merge, error) {
	pulls, err := r.github.MergedSince(ctx, since)
	if err != nil {
		return nil, err
	}
	var merged []merge
	for _, pull := range pulls[:min(len(pulls), maxFacts)] {
		past, err := history.Of(ctx, r.Board.Store, r.Repo, pull.Number)
		if err != nil {
			return nil, err
		}
		merged = append(merged, merge{pull, past})
	}
	return merged, nil
}

func (r *runner) merges(ctx context.Context, since time.Time) (f facts, err error) {
	merged, err := r.merged(ctx, since)
	if err != nil {
		return f, err
	}
	var unread []string
	for _, m := range merged {
		f.add("Pull request %d by %s (the gate at its merge: %s; overrides: %d): %s. %s",
			m.Number, m.Author, m.past.AtMerge, len(m.past.Overrides), m.Title, prompt.Tidy(m.Body, 300))
		authored, err := branch.Of(ctx, r.Board.Store, r.Repo, m.Pull)
		if err != nil {
			return f, err
		}
		if len(authored.Records) == 0 && len(authored.Pure) == 0 {
			continue
		}
		if reviewed, err := r.github.ReviewedByPerson(ctx, m.Number); err != nil {
			return f, err
		} else if !reviewed {
			unread = append(unread, fmt.Sprint("#", m.Number))
		}
	}
	if say := r.Say(); len(unread) > 0 {
		f.items = []item{{Title: say.F("The App's pull requests that merged with no person's review: %d", len(unread)), Detail: say.List(unread)}}
	}
	return f, nil
}

func (r *runner) calibration(ctx context.Context, since time.Time) (f facts, err error) {
	merged, err := r.merged(ctx, since)
	for _, m := range merged {
		hits, wrong := 0, 0
		for _, p := range m.past.Predictions {
			if p.BlindHit {
				hits++
			}
		}
		for _, finding := range m.past.Findings {
			if finding.FalsePositive() {
				wrong++
			}
		}
		if n := len(m.past.Predictions); n > 0 {
			f.add("Pull request %d: %d of %d predictions borne out by the blind reader; missed categories: [%s]; false positives: %d; overrides: %d",
				m.Number, hits, n, strings.Join(m.past.MissedCategories(), ", "), wrong, len(m.past.Overrides))
		}
	}
	return f, err
}
