package review

import (
	"context"
	"slices"
	"strings"

	"harness/internal/markdown"
)

const (
	trailLines = 3  // kept from each side of a quote
	maxGap     = 40 // lines that an edited quote may have grown to
)

// A trail lets a finding be found again after its file has changed.
type trail struct {
	Above  []string `json:"above,omitempty"` // the neighbouring lines, nearest first
	Below  []string `json:"below,omitempty"`
	Unique bool     `json:"unique,omitempty"` // the quote stood once in its file
	Lost   bool     `json:"lost,omitempty"`   // neither the quote nor its neighbours are left

	Basis string   `json:"basis,omitempty"` // a hash of the code that it was last judged on
	Watch []string `json:"watch,omitempty"` // the files that changed when it was fixed
	Key   string   `json:"key,omitempty"`   // the identity of a rule's match
}

func trailAt(lines []string, place Place) trail {
	above, below := neighbours(lines, span{place.Line, place.EndLine})
	return trail{Above: above, Below: below, Unique: len(occurrences(lines, place.Quote)) == 1}
}

func neighbours(lines []string, s span) (above, below []string) {
	collect := func(from, step int) (found []string) {
		for i := from; i >= 0 && i < len(lines) && len(found) < trailLines; i += step {
			if line := squeeze(lines[i]); line != "" {
				found = append(found, markdown.Clip(line, 120))
			}
		}
		return found
	}
	return collect(s.first-2, -1), collect(s.last, 1)
}

// likeness counts the neighbours that a span shares with the trail.
func (t trail) likeness(lines []string, s span) int {
	above, below := neighbours(lines, s)
	shared := func(was, is []string) (n int) {
		for _, line := range was {
			if slices.Contains(is, line) {
				n++
			}
		}
		return n
	}
	return shared(t.Above, above) + shared(t.Below, below)
}

// pick returns the occurrence of a quote that is the finding's own. A line as
// common as `return err` has to be borne out by its neighbours.
func (t trail) pick(lines []string, found []span, near int) (span, bool) {
	if t.Unique && len(found) == 1 {
		return found[0], true
	}
	var best []span
	most := (len(t.Above) + len(t.Below) + 1) / 2
	for _, s := range found {
		if n := t.likeness(lines, s); n > most {
			best, most = []span{s}, n
		} else if n == most {
			best = append(best, s)
		}
	}
	return nearest(best, near)
}

// gap returns what now stands between the trail's neighbours.
func (t trail) gap(lines []string, was Place) (span, bool) {
	edge := func(context []string, reverse bool, near int) (span, bool) {
		context = slices.Clone(context[:min(2, len(context))])
		if reverse {
			slices.Reverse(context)
		}
		return nearest(occurrences(lines, strings.ReplaceAll(strings.Join(context, "\n"), "…", "")), near)
	}
	length := was.EndLine - was.Line
	above, hasAbove := edge(t.Above, true, was.Line)
	near := was.EndLine
	if hasAbove {
		near = above.last + length + 2
	}
	below, hasBelow := edge(t.Below, false, near)
	var s span
	switch {
	case hasAbove && hasBelow && below.first > above.last && below.first-above.last <= maxGap:
		s = span{above.last + 1, below.first - 1}
	case hasAbove:
		s = span{above.last + 1, min(len(lines), above.last+1+length)}
	case hasBelow:
		s = span{max(1, below.first-1-length), below.first - 1}
	}
	return s, s.first > 0 && s.first <= s.last
}

// follow moves each earlier finding to where its code now is.
func (r *round) follow(ctx context.Context) error {
	for i := range r.ledger.Findings {
		f := &r.ledger.Findings[i]
		if f.Rule != "" {
			continue
		}
		if f.Line > 0 {
			if err := r.relocate(ctx, f); err != nil {
				return err
			}
		}
		switch excluded := r.excludedByConfig(f.Path) != "" && r.files[f.Path] == nil; {
		case excluded && f.Blocking() && r.leftOut(f.Path):
			f.Exempt = Excluded
		case !excluded && f.Exempt == Excluded:
			f.Exempt = ""
		}
		// What never blocked needs no model to close it.
		stale := f.Edited || f.Line == 0 && slices.Contains(r.pending, r.files[f.Path])
		if stale && f.Unresolved() && !f.Blocking() && f.Exempt != Excluded {
			f.State = Fixed
		}
	}
	return nil
}

func (r *round) relocate(ctx context.Context, f *Finding) error {
	paths := []string{r.resolve(f.Path)}
	if _, exists := r.Head.Entry(paths[0]); !exists && !f.Removed {
		for _, p := range r.pending { // it may have moved with its file
			paths = append(paths, p.Path())
		}
	}
	for _, path := range paths {
		lines, err := r.linesOf(ctx, path, f.Removed)
		if err != nil {
			return err
		}
		found := occurrences(lines, f.Quote)
		if p := r.files[path]; f.Removed && p != nil {
			found = p.removedOccurrences(f.Quote)
		}
		if s, ok := f.Trail.pick(lines, found, f.Line); ok {
			f.Path, f.Line, f.EndLine, f.Edited, f.Trail.Lost = path, s.first, s.last, false, false
			f.Trail.Above, f.Trail.Below = neighbours(lines, s)
			f.FixNow = f.FixNow && strings.Join(lines[s.first-1:s.last], "\n") == f.Quote
			return nil
		}
	}
	lines, err := r.linesOf(ctx, paths[0], f.Removed)
	s, ok := f.Trail.gap(lines, f.Place)
	if ok {
		f.Line, f.EndLine = s.first, s.last
	}
	f.Path, f.Edited, f.FixNow, f.Trail.Lost = paths[0], true, false, !ok
	return err
}
