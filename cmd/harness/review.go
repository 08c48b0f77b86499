package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"harness/agent"
	"harness/infra/git"
	"harness/infra/models"
	"harness/internal/briefing"
	"harness/internal/budget"
	"harness/internal/config"
	"harness/internal/journal"
	"harness/internal/lang"
	"harness/internal/markdown"
	"harness/internal/mask"
	"harness/internal/report"
	"harness/internal/server"
	"harness/internal/store"
	"harness/internal/trusted"
	"harness/review"
)

func reviewCommand() *cobra.Command {
	var local localReview
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Review the checkout that it runs in",
		Long: `Review the checkout that it runs in: all that differs from the merge base, with
uncommitted and untracked files unless --head is given. The config and the
guidelines come from the default branch.

Exit code: 0 clear, 1 blocked, 2 could not finish.`,
		Example: "  HARNESS_MODELS=openai/gpt-6.2-sol,anthropic/claude-sonnet-5-5 harness review\n  harness review --base HEAD --format json",
		Args:    cobra.NoArgs,
	}
	cmd.Flags().StringVar(&local.base, "base", "", "the `ref` that the change would merge into (default: the default branch)")
	cmd.Flags().StringVar(&local.head, "head", "", "the `ref` to review (default: the working tree)")
	cmd.Flags().BoolVar(&local.trace, "trace", false, "print each call, with its tokens and cost, to standard error")
	output := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		r, err := local.run(cmd.Context())
		if err != nil {
			return err
		}
		return output.print(r)
	}
	return cmd
}

type localReview struct {
	base, head string
	trace      bool

	mu     sync.Mutex
	events []agent.Event
}

func (l *localReview) run(ctx context.Context) (r report.Report, err error) {
	operator, err := config.LoadOperator(os.Getenv)
	if err != nil {
		return r, err
	}
	if len(operator.Models) == 0 {
		return r, server.ErrNoModels
	}
	available, keys, err := models.Open(operator, os.Getenv, nil)
	if err != nil {
		return r, err
	}
	checkout, err := git.Open(ctx, ".")
	if err != nil {
		return r, err
	}
	defer checkout.Close()
	in, err := l.input(ctx, checkout, operator)
	if err != nil {
		return r, err
	}
	_, owner, name, _ := checkout.Remote(ctx)
	allowed, withheld := operator.AccessFor(owner + "/" + name)
	in.Withheld = withheld
	if err := briefing.AddMemory(ctx, &in); err != nil {
		return r, err
	}
	session, err := agent.NewSession(ctx, agent.Options{
		Models: slices.DeleteFunc(available, func(m *agent.Model) bool { return !allowed(m.Vendor) }),
		Roles:  operator.Roles, Secrets: mask.New(keys...), Retry: operator.Timing.ModelRetry(), Observe: l.observe,
		Budget: budget.New(store.NewMemory(), budget.Cap{Setting: "budget.review", Limit: in.Config.Budget.Review}),
	})
	if err != nil {
		return r, err
	}
	ledger, err := review.Run(ctx, session, in, review.Ledger{})
	if err == nil && l.trace {
		err = journal.Timeline(os.Stderr, l.events)
	}
	r = report.New(ledger, lang.Language(in.Config.Language))
	r.Head, r.Base = in.Head.Commit(), in.Base.Commit()
	return r, err
}

func (l *localReview) input(ctx context.Context, checkout *git.Checkout, operator config.Operator) (review.Input, error) {
	change, err := checkout.Change(ctx, l.base, l.head)
	if err != nil {
		return review.Input{}, err
	}
	text, err := trusted.Config(ctx, change.Trusted)
	if err != nil {
		return review.Input{}, err
	}
	cfg, _, err := operator.ParseRepo([]byte(text))
	if err != nil {
		return review.Input{}, fmt.Errorf("the default branch's config is not valid; mend it there:\n%w", err)
	}
	in := review.Input{
		Head: change.Head, Base: change.Base, Trusted: change.Trusted, Config: cfg, Operator: operator,
		Title: change.Branch, Description: strings.Join(change.Messages, "\n\n"), Commits: change.Messages, Progress: progress,
	}
	if len(change.Messages) == 1 {
		in.Title, in.Description, _ = strings.Cut(change.Messages[0], "\n")
	}
	progress(fmt.Sprintf("Reviewing %s against %s", cmp.Or(l.head, "the working tree"), cmp.Or(change.BaseRef, "nothing")))
	return in, nil
}

func (l *localReview) observe(e agent.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.events = append(l.events, e)
	switch e.Kind {
	case agent.Finished:
		progress(fmt.Sprintf("  %s: done (%s)", e.Agent, e.Model))
	case agent.Failed:
		progress(fmt.Sprintf("  %s: %s: %s", e.Agent, e.Model, e.Detail))
	}
}

func progress(step string) { fmt.Fprintln(os.Stderr, markdown.Plain(step)) }
