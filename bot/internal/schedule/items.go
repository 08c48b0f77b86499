package schedule

import (
	"fmt"
	"slices"
	"strings"

	"harness/internal/prompt"
)

const (
	maxItems  = 10
	maxTitle  = 150  // bytes
	maxDetail = 1000 // bytes
	// remembered is how many of its items an automation is told of again.
	remembered = 100
)

type item struct {
	Title   string `json:"title"`
	Detail  string `json:"detail"`
	Fixable bool   `json:"fixable,omitempty"`
}

// told is what is remembered of an item.
type told struct {
	Title string `json:"title"`
	Fix   int    `json:"fix,omitempty"` // the issue in which a fix was tried
}

func (t told) is(it item) bool { return strings.EqualFold(t.Title, it.Title) }

// fresh returns the items, within their limits, whose titles have not been reported.
func fresh(all []item, reported []told) []item {
	var kept []item
	for _, it := range all {
		it.Title, it.Detail = prompt.Tidy(it.Title, maxTitle), prompt.Tidy(it.Detail, maxDetail)
		if it.Title != "" && len(kept) < maxItems && !slices.ContainsFunc(reported, func(t told) bool { return t.is(it) }) {
			kept, reported = append(kept, it), append(slices.Clip(reported), told{Title: it.Title})
		}
	}
	return kept
}

// remember makes room by forgetting the oldest items. It spares those with a fix, until they fill half of the room.
func (p *progress) remember(items []item) {
	for _, it := range items {
		p.Reported = append(p.Reported, told{Title: it.Title})
	}
	for len(p.Reported) > remembered {
		oldest := max(0, slices.IndexFunc(p.Reported[:remembered/2], func(t told) bool { return t.Fix == 0 }))
		p.Reported = slices.Delete(p.Reported, oldest, oldest+1)
	}
}

func (p *progress) tried(it item, issue int) {
	for i, t := range p.Reported {
		if t.is(it) {
			p.Reported[i].Fix = issue
		}
	}
}

// recount lists items for a prompt, the newest first, since its end may be cut.
func recount(reported []told) string {
	var lines []string
	for _, t := range slices.Backward(reported) {
		if t.Fix != 0 {
			t.Title += fmt.Sprintf(" (a fix was tried in issue %d)", t.Fix)
		}
		lines = append(lines, t.Title)
	}
	return strings.Join(lines, "\n")
}
