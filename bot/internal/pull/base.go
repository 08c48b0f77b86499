package pull

import (
	"context"
	"time"

	"harness/bot/internal/job"
	"harness/internal/forge"
)

// compare finds the merge base. Commits that a rewritten base has lost join the change, though
// nothing on the pull request shows it. No override that was written before now holds for them.
func (p *pass) compare(ctx context.Context) (forge.Comparison, error) {
	s := p.state
	now, err := p.Compare(ctx, p.pull)
	if err != nil || !p.pull.Open {
		return now, err
	}
	if was := s.Compared.MergeBase; s.Compared.covers(p.pull) && was != now.MergeBase {
		common, err := p.github.Compare(ctx, was, now.MergeBase)
		if err != nil {
			return now, err
		}
		if common.MergeBase != was {
			s.Arrival, s.Guessed, s.Lapsed = job.Arrival{Head: p.pull.Head, BaseRef: p.pull.BaseRef, At: time.Now()}, false, true
		}
	}
	s.Compared = target{Head: p.pull.Head, BaseRef: p.pull.BaseRef, MergeBase: now.MergeBase}
	return now, nil
}

// confirmBase returns errMoved if a stacked pull request has another merge base than it was last compared with.
func (p *pass) confirmBase(ctx context.Context) error {
	if !p.pull.Open || p.pull.BaseRef == p.pull.DefaultBranch {
		return nil
	}
	was := p.state.Compared.MergeBase
	now, err := p.compare(ctx)
	if err == nil && now.MergeBase != was {
		return errMoved
	}
	return err
}

// confirmOverride ends an override whose base has been rewritten. The override must
// work where nothing else does, so it stands if GitHub will not compare.
func (p *pass) confirmOverride(ctx context.Context) error {
	if _, overridden := p.state.override(p.pull); !overridden || !p.pull.Open {
		return nil
	}
	if _, err := p.compare(ctx); !forge.Permanent(err) {
		return err
	}
	return nil
}
