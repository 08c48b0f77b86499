package pull

import (
	"context"
	"time"

	"harness/bot/internal/job"
	"harness/internal/history"
	"harness/internal/report"
)

// remember brings the pull request's history up to its report, which is nil while there is no verdict.
func (p *pass) remember(ctx context.Context, r *report.Report) error {
	s := p.state
	if r == nil {
		if !p.wanted() {
			s.WaitingSince = time.Time{}
		} else if s.WaitingSince.IsZero() {
			s.WaitingSince = time.Now()
		}
		return nil
	}
	err := history.Update(ctx, p.Board.Store, p.Repo, p.Number, func(h *history.Pull) {
		h.Title, h.Author, h.Head, h.Merged, h.AtMerge = p.pull.Title, p.pull.Author, p.pull.Head, p.pull.Merged, s.AtMerge
		h.Overrides = s.Overrides
		h.Take(s.Ledger, p.Say())
		if s.Reviewed.covers(p.pull) {
			h.Charge(s.Attempt.Run.Name, s.Ledger.Status.Spent)
		}
		if !s.WaitingSince.IsZero() && p.pull.Open {
			h.Waited(p.pull.Head, time.Since(s.WaitingSince))
		}
	})
	if err == nil {
		s.WaitingSince = time.Time{}
	}
	return err
}

// handOver starts the retro of a merged pull request, once its review has ended.
func (p *pass) handOver(ctx context.Context) error {
	s := p.state
	if p.pull.Merged.IsZero() || s.Retro || !s.retryAt(p.pull).IsZero() {
		return nil
	}
	if err := p.Board.Signal(ctx, job.Subject{Kind: job.Retro, Repo: p.Repo, Number: p.Number}, job.Note{}, 0); err != nil {
		return err
	}
	s.Retro = true
	return p.record.Save(ctx)
}
