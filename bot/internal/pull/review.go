package pull

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"harness/bot/internal/job"
	"harness/internal/forge"
	"harness/internal/trusted"
	"harness/review"
)

// maxTries is how often an unfinished review is tried unprompted: for a day or so, with the default timing.
const maxTries = 50

// reviewIfDue brings the ledger up to the pull request's head.
func (p *pass) reviewIfDue(ctx context.Context, tip string) error {
	s := p.state
	if !s.wanted(p.pull, p.settings.Review.Drafts) {
		s.Wish, s.Attempt.RetryAt = noWish, time.Time{}
		return nil
	}
	comparison, err := p.compare(ctx, tip)
	if err != nil {
		return err
	}
	t := target{p.pull.Head, p.pull.BaseRef, comparison.MergeBase, p.settings.digest()}
	if !s.due(t, time.Now()) {
		s.Wish = noWish
		return nil
	}
	p.begin(t)
	if err := p.announce(ctx); err != nil {
		return err
	}

	ledger, err := p.review(ctx, tip, comparison)
	if err != nil {
		return err
	}
	if err := p.confirmBase(ctx, tip, comparison); err != nil {
		return err
	}
	ledger.KeepWaivers(s.Ledger)
	s.Ledger, s.Reviewed, s.Failure, s.Attempt.Full = ledger, t, "", false
	p.Log.Info("reviewed", "head", t.Head, "verdict", ledger.Verdict(), "run", s.Attempt.Run.Name, "usd", ledger.Status.Spent.Cost)
	if err := p.record.Save(ctx); err != nil {
		return err
	}
	return p.attend(ctx)
}

// begin starts an attempt, or goes on with the one that an earlier pass began.
func (p *pass) begin(t target) {
	s := p.state
	if s.Attempt.Target != t || s.Wish == wishFull || s.Wish == wishAgain && s.Ledger.Status.Capped {
		previous := s.Attempt
		s.Attempt = attempt{
			Target: t, Run: p.newRun("review"),
			Full: previous.Full, Asked: previous.Asked && previous.Target.covers(p.pull),
		}
	}
	// An unprompted retry leaves the last result up; anything else withdraws it.
	if s.Reviewed != t || s.Wish != noWish {
		s.Reviewed = target{}
	}
	s.Attempt.Full = s.Attempt.Full || s.Wish == wishFull
	s.Attempt.Asked = s.Attempt.Asked || s.Wish != noWish
	s.Wish = noWish
}

func (p *pass) review(ctx context.Context, tip string, comparison forge.Comparison) (review.Ledger, error) {
	attempt := &p.state.Attempt
	in, err := p.input(ctx, tip, comparison)
	if errors.Is(err, forge.ErrTooLarge) {
		ledger := p.state.Ledger.Clone()
		ledger.Status = review.Status{Obstacles: []string{p.say().F("Nothing was read: %v.", err)}}
		attempt.RetryAt = time.Time{}
		return ledger, nil
	} else if err != nil {
		return review.Ledger{}, err
	}
	in.Full = attempt.Full
	session, account, err := p.session(ctx, attempt.Run)
	if err != nil {
		return review.Ledger{}, err
	}
	prior := p.state.Ledger.Clone()
	ledger, err := listening(ctx, p, func(ctx context.Context) (review.Ledger, error) { return review.Run(ctx, session, in, prior) })
	if err != nil {
		return ledger, err
	}

	status := &ledger.Status
	if p.settings.broken != "" && !editsConfig(in) {
		status.Complete, status.Obstacles = false, append(status.Obstacles, p.settings.broken)
	}
	warnings, err := account.Warnings(ctx)
	for _, w := range warnings {
		status.Notices = append(status.Notices, p.say().F("Spending: %.2f of the %.2f USD that `%s` allows.", w.Spent, w.Limit, w.Setting))
	}
	attempt.Tries++
	switch {
	case status.Capped:
		attempt.RetryAt = account.Reached().Resets
	case status.Retry && attempt.Tries < maxTries:
		attempt.RetryAt = time.Now().Add(job.Backoff(p.Operator.Timing.Retry, attempt.Tries))
	default:
		attempt.RetryAt = time.Time{}
	}
	return ledger, err
}

// editsConfig reports whether the head has another config than its base. If that
// one is not valid either, the review has raised a blocker.
func editsConfig(in review.Input) bool {
	other := func(path string) bool { return !trusted.IsConfig(path) }
	return !slices.Equal(in.Head.Without(other).Entries(), in.Base.Without(other).Entries())
}

// listening runs slow work, which must not touch the pass. Meanwhile it obeys
// commands, and it stops the work if the pull request moves on.
func listening[T any](ctx context.Context, p *pass, work func(context.Context) (T, error)) (T, error) {
	workCtx, stop := context.WithCancel(ctx)
	defer stop()
	var result T
	done := make(chan error, 1)
	go func() {
		defer func() { // the runner's recover does not reach this goroutine
			if cause := recover(); cause != nil {
				p.Log.Error("panic", "stack", string(debug.Stack()))
				done <- fmt.Errorf("panic: %v", cause)
			}
		}()
		var err error
		result, err = work(workCtx)
		done <- err
	}()
	var retry <-chan time.Time
	for {
		select {
		case err := <-done:
			return result, err
		case <-p.Nudges():
		case <-retry:
		}
		err := p.attend(ctx)
		if errors.Is(err, errMoved) || errors.Is(err, job.ErrFenced) {
			stop()
			<-done
			return result, err
		} else if err != nil { // no reason to waste the calls in flight
			p.Log.Warn("could not attend to an event", "error", err.Error())
			retry = time.After(p.Operator.Timing.Retry)
		}
	}
}

// attend catches up with what has happened since the pass last looked.
func (p *pass) attend(ctx context.Context) error {
	if err := p.refresh(ctx); err != nil {
		return err
	}
	if err := p.obey(ctx); err != nil {
		return err
	}
	return p.announce(ctx) // an earlier try may have applied a command, and failed to say so
}
