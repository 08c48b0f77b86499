package pull

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"harness/bot/internal/check"
	"harness/bot/internal/job"
	"harness/internal/forge"
	"harness/internal/markdown"
	"harness/internal/report"
	"harness/review"
)

const summaryMarker = "<!-- harness:summary -->\n"

// summary is the one comment that is edited in place.
type summary struct {
	ID     int64  `json:"id"`
	Digest string `json:"digest"` // of the text that is known to have arrived
}

// report returns the verdict on the pull request's head, or nil if there is none yet.
func (p *pass) report() *report.Report {
	s := p.state
	override, overridden := s.override(p.pull)
	var r report.Report
	switch {
	case s.Reviewed.covers(p.pull):
		r = report.New(s.Ledger, p.say())
		r.Base, r.RetryAt = s.Reviewed.MergeBase, s.Attempt.RetryAt
	case overridden:
		r = report.New(review.Ledger{}, p.say())
	case s.Failure != "" && s.wanted(p.pull, p.settings.Review.Drafts):
		r = report.New(review.Ledger{}, p.say())
		r.Obstacles = []string{p.say().F("The review keeps failing, and is being tried again: %s", markdown.Clip(s.Failure, 400))}
	default:
		return nil
	}
	r.Number, r.Head, r.RepoURL, r.Merged = p.Number, p.pull.Head, p.pull.RepoURL, !p.pull.Merged.IsZero()
	r.Advisory, r.Notices = p.settings.Gate.Advisory(), append(r.Notices, p.settings.notices...)
	if overridden {
		r.Pass(override)
	}
	return &r
}

// publish sends the verdict first, so that it goes out even if no comment can.
func (p *pass) publish(ctx context.Context) error {
	if err := p.announce(ctx); err != nil {
		return err
	}
	// Each part is tried, whatever became of the others.
	var failures []error
	for _, post := range []func(context.Context) error{p.postInline, p.postSummary, p.postReplies, p.settleThreads} {
		err := post(ctx)
		if _, limited := errors.AsType[*forge.RateLimited](err); limited || errors.Is(err, job.ErrFenced) {
			return err
		}
		failures = append(failures, err)
	}
	return errors.Join(append(failures, p.record.Save(ctx))...)
}

// announce saves the state and hands the standing to the commit's check.
func (p *pass) announce(ctx context.Context) error {
	pull, r := p.pull, p.report()
	was := *p.standing.Value
	*p.standing.Value = check.Standing{
		Number: p.Number, Head: pull.Head, BaseRef: pull.BaseRef, BaseSHA: pull.BaseSHA, RepoURL: pull.RepoURL,
		Open: pull.Open, Draft: pull.Draft, Merged: !pull.Merged.IsZero(), Language: p.say(),
		Report: r, Resting: r == nil && !p.state.wanted(pull, p.settings.Review.Drafts),
	}
	digest := digestOf(p.standing.Value)
	if digest == p.state.Announced {
		return p.record.Save(ctx)
	}
	// What is owed to the checks is saved first, so that a crash cannot lose it.
	p.state.Announced = ""
	for _, head := range []string{was.Head, pull.Head} {
		if head != "" && !slices.Contains(p.state.Owed, head) {
			p.state.Owed = append(p.state.Owed, head)
		}
	}
	if err := p.record.Save(ctx); err != nil {
		return err
	}
	if err := p.standing.Save(ctx); err != nil {
		return err
	}
	for _, head := range p.state.Owed {
		if err := p.Board.Signal(ctx, job.Subject{Kind: job.Check, Repo: p.Repo, Commit: head}, job.Note{Member: p.Number}, 0); err != nil {
			return err
		}
	}
	p.state.Announced, p.state.Owed = digest, nil
	return nil
}

func (p *pass) postSummary(ctx context.Context) error {
	r, s := p.report(), &p.state.Summary
	if r == nil || !p.pull.Open && !r.Merged {
		return nil
	}
	body := summaryMarker + r.Markdown(report.MaxBody)
	digest := digestOf(body)
	if s.Digest == digest {
		return nil
	}
	s.Digest = ""
	if err := p.record.Save(ctx); err != nil {
		return err
	}
	err := p.writeSummary(ctx, body)
	if errors.Is(err, forge.ErrNotFound) && s.ID != 0 { // someone deleted it
		s.ID = 0
		err = p.writeSummary(ctx, body)
	}
	if errors.Is(err, forge.ErrRefused) { // the check holds the same text
		p.Log.Warn("summary refused", "error", err.Error())
		return nil
	}
	if err == nil {
		s.Digest = digest
	}
	return err
}

// writeSummary looks before it creates: an earlier one may have arrived with its reply lost.
func (p *pass) writeSummary(ctx context.Context, body string) error {
	s := &p.state.Summary
	if s.ID == 0 {
		own, err := p.github.Comments(ctx, p.Number)
		if err != nil {
			return err
		}
		if s.ID = marked(own, summaryMarker); s.ID == 0 {
			s.ID, err = p.github.CreateComment(ctx, p.Number, body)
			return err
		}
	}
	return p.github.EditComment(ctx, s.ID, body)
}

// marked returns the ID of the first comment that starts with a marker, or zero.
func marked(own []forge.Comment, marker string) int64 {
	for _, c := range own {
		if strings.HasPrefix(c.Body, strings.TrimSpace(marker)) {
			return c.ID
		}
	}
	return 0
}

func digestOf(value any) string {
	h := sha256.New()
	if err := json.NewEncoder(h).Encode(value); err != nil {
		panic(err) // only plain values come here
	}
	return fmt.Sprintf("%.16x", h.Sum(nil))
}
