package pull

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"harness/bot/internal/post"
	"harness/internal/forge"
	"harness/internal/report"
	"harness/review"
)

// The rest of the findings are in the summary alone.
const (
	maxInline      = 50 // in one review: GitHub times out on large ones
	maxInlineMinor = 5  // unresolved at a time
)

// inline is what has become of a finding's comment.
type inline struct {
	Sent     bool   `json:"sent,omitempty"` // saved before the review is; it may or may not have arrived
	Posted   bool   `json:"posted,omitempty"`
	NoPlace  string `json:"no_place,omitempty"` // the head at which it could not be posted
	Resolved bool   `json:"resolved,omitempty"`
}

var findingMarker = regexp.MustCompile(`^<!-- harness:finding (H[0-9]+) -->`)

func markerOf(id string) string { return post.Marker("finding " + id) }

// findingIn returns the ID of the finding that one of the App's comments is about, or "".
func findingIn(body string) string {
	if m := findingMarker.FindStringSubmatch(body); m != nil {
		return m[1]
	}
	return ""
}

// postInline posts, as one review, the findings that have no comment yet.
func (p *pass) postInline(ctx context.Context) error {
	s := p.state
	if !s.Reviewed.covers(p.pull) || !p.pull.Open && p.pull.Merged.IsZero() {
		return nil
	}
	if err := p.confirmSent(ctx); err != nil {
		return err
	}
	waiting, minors := s.unposted(p.pull.Head)
	if len(waiting) == 0 {
		return nil
	}
	hunks, err := p.github.Hunks(ctx, p.Number)
	if forge.Permanent(err) { // as for a diff that GitHub finds too large: no finding has a place
		p.Log.Warn("hunks not readable", "error", err.Error())
	} else if err != nil {
		return err
	}
	draft := forge.Review{Head: p.pull.Head}
	var ids []string
	for _, f := range waiting {
		comment, ok := anchor(f.Place, hunks[f.Path])
		s.Inline[f.ID] = inline{NoPlace: p.pull.Head}
		if !ok || len(ids) == maxInline || !f.Blocking() && minors == maxInlineMinor {
			continue
		}
		if !f.Blocking() {
			minors++
		}
		exact := comment.First == f.Line && comment.Last == f.EndLine
		comment.Body = markerOf(f.ID) + report.Describe(f, p.Say()).Inline(p.Say(), exact)
		draft.Comments, ids, s.Inline[f.ID] = append(draft.Comments, comment), append(ids, f.ID), inline{Sent: true}
	}
	if len(ids) == 0 {
		return nil
	}
	draft.Body = p.Say().F("Findings at `%s`: %s. The summary comment has the verdict.", report.Short(p.pull.Head), p.Say().List(ids))
	if err := p.record.Save(ctx); err != nil {
		return err
	}
	outcome := inline{Posted: true}
	if err := p.github.CreateReview(ctx, p.Number, draft); errors.Is(err, forge.ErrRefused) {
		p.Log.Warn("review refused", "error", err.Error())
		outcome = inline{NoPlace: p.pull.Head}
	} else if err != nil {
		return err
	}
	for _, id := range ids {
		s.Inline[id] = outcome
	}
	return nil
}

// confirmSent finds out whether a review whose reply was lost arrived.
func (p *pass) confirmSent(ctx context.Context) error {
	var own []forge.Comment
	asked := false
	for id, comment := range p.state.Inline {
		if !comment.Sent {
			continue
		}
		if !asked {
			var err error
			if own, err = p.github.InlineComments(ctx, p.Number); err != nil {
				return err
			}
			asked = true
		}
		p.state.Inline[id] = inline{Posted: post.Find(own, markerOf(id)) != 0}
	}
	return nil
}

// unposted returns the findings that should get a comment, the gravest first,
// and how many that do not block have one already.
func (s *state) unposted(head string) (waiting []review.Finding, minors int) {
	if s.Inline == nil {
		s.Inline = map[string]inline{}
	}
	for _, f := range s.Ledger.Findings {
		switch comment := s.Inline[f.ID]; {
		case !f.Unresolved() || f.Exempt != "":
		case comment.Posted && !f.Blocking():
			minors++
		case !comment.Posted && comment.NoPlace != head && f.Line > 0 && !f.Edited:
			waiting = append(waiting, f)
		}
	}
	slices.SortStableFunc(waiting, func(a, b review.Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	return waiting, min(minors, maxInlineMinor)
}

// anchor places a comment on those of a finding's lines that GitHub shows. One
// bad anchor fails a whole review, so a place that is in no hunk, or in two, gets none.
func anchor(place review.Place, hunks []forge.Hunk) (forge.Inline, bool) {
	var found []forge.Inline
	for _, h := range hunks {
		first, last := h.NewFirst, h.NewLast
		if place.Removed {
			first, last = h.OldFirst, h.OldLast
		}
		if first, last = max(first, place.Line), min(last, place.EndLine); first <= last {
			found = append(found, forge.Inline{Path: place.Path, First: first, Last: last, Removed: place.Removed})
		}
	}
	if len(found) != 1 {
		return forge.Inline{}, false
	}
	return found[0], true
}

// settleThreads resolves the threads of findings that have closed, and reopens
// those of findings that are back. It acts once on each change, so people have the last word.
func (p *pass) settleThreads(ctx context.Context) error {
	stale := func(id string) bool {
		f, comment := p.state.Ledger.Finding(id), p.state.Inline[id]
		return f != nil && comment.Posted && comment.Resolved == f.Unresolved()
	}
	if !slices.ContainsFunc(p.state.Ledger.Findings, func(f review.Finding) bool { return stale(f.ID) }) {
		return nil
	}
	threads, err := p.github.Threads(ctx, p.Number)
	for _, thread := range threads {
		if id := findingIn(thread.Body); err == nil && stale(id) && thread.Resolved == p.state.Inline[id].Resolved {
			err = p.github.SetResolved(ctx, thread.ID, !thread.Resolved)
		}
	}
	if forge.Permanent(err) { // resolving needs a permission that an installation may not have granted
		p.Log.Warn("threads not resolved", "error", err.Error())
	} else if err != nil {
		return err
	}
	for _, f := range p.state.Ledger.Findings {
		if stale(f.ID) {
			p.state.Inline[f.ID] = inline{Posted: true, Resolved: !f.Unresolved()}
		}
	}
	return nil
}
