package pull

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"harness/agent"
	"harness/internal/budget"
	"harness/internal/forge"
	"harness/internal/journal"
	"harness/internal/report"
	"harness/review"
)

// compare finds the merge base. An open pull request is held against its base
// branch as it is now, since GitHub's record of the base can lag.
func (p *pass) compare(ctx context.Context, defaultTip string) (forge.Comparison, error) {
	base := defaultTip
	switch {
	case !p.pull.Open:
		base = p.pull.BaseSHA
	case p.pull.BaseRef != p.pull.DefaultBranch:
		var err error
		if base, err = p.github.BranchTip(ctx, p.pull.BaseRef); err != nil {
			return forge.Comparison{}, err
		}
	}
	return p.github.Compare(ctx, base, p.pull.Head)
}

// confirmBase returns errMoved if a stacked pull request's base was rewritten since
// the comparison. That changes the patch, though nothing on the pull request shows it.
func (p *pass) confirmBase(ctx context.Context, defaultTip string, was forge.Comparison) error {
	if !p.pull.Open || p.pull.BaseRef == p.pull.DefaultBranch {
		return nil
	}
	now, err := p.compare(ctx, defaultTip)
	if err == nil && now.MergeBase != was.MergeBase {
		return errMoved
	}
	return err
}

func (p *pass) input(ctx context.Context, tip string, comparison forge.Comparison) (in review.Input, err error) {
	in = review.Input{
		Number: p.Number, Title: p.pull.Title, Description: p.pull.Body, Commits: comparison.Messages,
		Config: p.settings.Repo, Operator: p.Operator, Withheld: p.settings.withheld,
	}
	if in.Trusted, err = p.snapshot(ctx, tip); err != nil {
		return in, err
	}
	if in.Base, err = p.snapshot(ctx, comparison.MergeBase); err != nil {
		return in, err
	}
	if in.Head, err = p.snapshot(ctx, p.pull.Head); err != nil {
		return in, err
	}
	in.Issue, err = p.linkedIssue(ctx)
	return in, err
}

var closingKeyword = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#([0-9]{1,9})\b`)

// linkedIssue returns the text of the first issue that the description says it closes.
func (p *pass) linkedIssue(ctx context.Context) (string, error) {
	link := closingKeyword.FindStringSubmatch(p.pull.Body)
	if link == nil {
		return "", nil
	}
	number, _ := strconv.Atoi(link[1]) // nine digits at most
	issue, err := p.github.Issue(ctx, number)
	if permanent(err) {
		return "", nil
	}
	return issue.Title + "\n\n" + issue.Body, err
}

// permanent reports whether asking GitHub again would get the same no.
func permanent(err error) bool {
	return errors.Is(err, forge.ErrRefused) || errors.Is(err, forge.ErrNotFound)
}

func (p *pass) newRun(purpose string) journal.Run {
	p.state.Runs++
	return journal.Run{
		Repo: p.Repo.String(), Name: fmt.Sprintf("%d-%d-%s", p.Number, p.state.Runs, report.Short(p.pull.Head)),
		Number: p.Number, Head: p.pull.Head, Purpose: purpose, Started: time.Now(),
	}
}

// session opens a run's models, with its journal and under every cap that applies.
func (p *pass) session(ctx context.Context, run journal.Run) (*agent.Session, *budget.Account, error) {
	limits, now := p.settings.Budget, time.Now()
	caps := []budget.Cap{
		{Setting: "budget.review", Scope: "run/" + run.ID(), Limit: limits.Review},
		{Setting: "budget.pull_request", Scope: p.Key(), Limit: limits.PullRequest},
		budget.Daily("budget.repository_day", fmt.Sprint("repository/", p.Repo.ID), limits.RepositoryDay, now),
		budget.Daily("budget.installation_day", fmt.Sprint("installation/", p.Repo.Installation), p.Operator.Budget.InstallationDay, now),
	}
	// Someone with write access who asks for a run vouches for it.
	if p.pull.Fork && run.Purpose == "review" && !p.state.Attempt.Asked {
		role, err := p.role(ctx, p.pull.Author)
		if err != nil {
			return nil, nil, err
		}
		if role < forge.Write {
			caps = append(caps, budget.Cap{Setting: "budget.outsider", Scope: "outsider/" + p.Key(), Limit: limits.Outsider})
		}
	}
	account := budget.New(p.Board.Store, caps...)
	opts := p.Agents
	opts.Models, opts.Budget = p.settings.models, account
	opts.Journal = journal.Open(p.Board.Store, run, time.Duration(p.Operator.JournalDays)*24*time.Hour)
	session, err := agent.NewSession(ctx, opts)
	return session, account, err
}
