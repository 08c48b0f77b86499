package memory

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"harness/internal/codetools"
	"harness/internal/markdown"
	"harness/internal/mask"
	"harness/repo"
)

// Limits of a lesson, in bytes or items.
const (
	maxTitle = 100
	maxProse = 450
	maxQuote = 200
	minQuote = 8
	maxPaths = 5
)

// A Lesson is what one merge taught.
type Lesson struct {
	draft
	Source string `json:"source"` // where it was learned, such as "#12"
}

type draft struct {
	File     string   `json:"file" jsonschema:"the topic's file name, such as payments.md"`
	Title    string   `json:"title"`
	Rule     string   `json:"rule"`
	Why      string   `json:"why"`
	How      string   `json:"how"`
	Paths    []string `json:"paths"`
	Quote    string   `json:"quote"`
	Evidence string   `json:"evidence" jsonschema:"the ID of one event"`
	Keywords []string `json:"keywords,omitempty"`
}

// section is the lesson as an entry. Its last three lines are read back, so they are not translated.
func (l Lesson) section() string {
	var paths []string
	for _, p := range l.Paths {
		paths = append(paths, markdown.Code(p))
	}
	return fmt.Sprintf("## %s\n\n%s\n\n**Why:** %s\n\n**How to apply:** %s\n\n- Paths: %s\n- Code: %s\n- Source: %s, %s\n",
		markdown.Inline(l.Title), markdown.Inline(l.Rule), markdown.Inline(l.Why), markdown.Inline(l.How),
		strings.Join(paths, ", "), markdown.Code(l.Quote), l.Source, l.Evidence)
}

var notInName = regexp.MustCompile(`[^\p{L}\p{N}]+`)

// fileName makes a model's name for a topic safe to write.
func fileName(name string) string {
	stem := strings.TrimSuffix(strings.ToLower(path.Base(name)), ".md")
	return cmp.Or(strings.Trim(notInName.ReplaceAllString(markdown.Clip(stem, 40), "-"), "-"), "lessons") + ".md"
}

// tidied returns the draft within its limits.
func (d draft) tidied() draft {
	tidy := func(text string, limit int) string { return markdown.Clip(mask.Text(squeeze(text)), limit) }
	d.File, d.Title, d.Evidence = tidy(path.Base(d.File), maxTitle), tidy(d.Title, maxTitle), strings.ToUpper(tidy(d.Evidence, 20))
	d.Rule, d.Why, d.How = tidy(d.Rule, maxProse), tidy(d.Why, maxProse), tidy(d.How, maxProse)
	d.Quote = strings.Trim(strings.TrimSuffix(markdown.Clip(squeeze(d.Quote), maxQuote), "…"), "` ")
	d.Paths, d.Keywords = slices.Clone(d.Paths[:min(len(d.Paths), maxPaths)]), slices.Clone(d.Keywords[:min(len(d.Keywords), maxPaths)])
	for i, p := range d.Paths {
		d.Paths[i] = codetools.Clean(p)
	}
	for i, word := range d.Keywords {
		d.Keywords[i] = tidy(word, 40)
	}
	return d
}

// flaw says which of the two rules that code checks a tidied draft breaks, or "":
// it has to be specific to this codebase, and to come from an event of this merge.
func (d draft) flaw(ctx context.Context, code *repo.Snapshot, events []Event) (string, error) {
	if d.Title == "" || d.Rule == "" || d.Why == "" || d.How == "" {
		return "it lacks a title, a rule, a why or a how", nil
	}
	if !slices.ContainsFunc(events, func(e Event) bool { return e.ID == d.Evidence }) {
		return "its evidence is not the ID of one of the events", nil
	}
	for _, p := range d.Paths {
		exists := slices.ContainsFunc(code.Entries(), func(e repo.Entry) bool { return covers([]string{p}, []string{e.Path}) })
		if !exists || Holds(p) || strings.Contains(p, "`") {
			return "its path " + markdown.Code(markdown.Clip(p, maxQuote)) + " is not code of this repository", nil
		}
	}
	if len(d.Quote) < minQuote || strings.Contains(d.Quote, mask.Mark) {
		return "its quote is too short, or holds a secret", nil
	}
	// What is checked is the entry as it will be read back.
	stale, err := parseEntry("", Lesson{draft: d}.section()).stale(ctx, code)
	if stale || len(d.Paths) == 0 {
		return "its quote is not in any file of its paths, as they are now", err
	}
	return "", err
}
