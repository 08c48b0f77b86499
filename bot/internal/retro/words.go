package retro

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"harness/bot/internal/branch"
	"harness/bot/internal/workspace"
	"harness/internal/lang"
	"harness/internal/markdown"
	"harness/internal/mask"
	"harness/internal/report"
	"harness/memory"
	"harness/repo"
)

// A record is a feature's retro.md, which travels with the lessons.
type record struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// record returns the retro record of a feature that the App built, or nil.
func (r *retro) record(ctx context.Context, o outcome, change workspace.Change) (*record, error) {
	authored, err := branch.Of(ctx, r.Board.Store, r.Repo, r.pull)
	i := slices.IndexFunc(change.Files, func(f repo.File) bool {
		return path.Base(f.New.Path) == "harness.yaml" && authored.WroteRecord(f.New.Path, f.New.Hash)
	})
	if err != nil || i < 0 {
		return nil, err
	}
	return &record{path.Join(path.Dir(change.Files[i].New.Path), "retro.md"), fmt.Sprintf("## #%d\n\n%s\n", r.Number, o.account(r.Say()))}, nil
}

// account says in Markdown what a retro found.
func (o outcome) account(say lang.Language) string {
	if len(o.Events) == 0 && o.Trouble == "" {
		return say.F("This merge cost nothing that a lesson could come from, so no model was asked.")
	}
	var lines []string
	for _, e := range o.Events {
		lines = append(lines, say.F("Looked at %s.", evidenceLine(e)))
	}
	for _, l := range o.Lessons {
		lines = append(lines, say.F("Admitted, and proposed for the memory: %s.", l.Title))
	}
	for _, refusal := range o.Refused {
		lines = append(lines, say.F("Refused: %s (%s).", refusal.Title, strings.TrimSuffix(refusal.Reason, ".")))
	}
	if o.Trouble != "" {
		lines = append(lines, o.Trouble)
	} else if len(o.Lessons) == 0 {
		lines = append(lines, say.F("Nothing enters the memory."))
	}
	return markdown.Bullets(lines)
}

func evidenceLine(e memory.Event) string {
	first, _, _ := strings.Cut(e.Text, "\n")
	return e.ID + ": " + markdown.Clip(mask.Text(strings.TrimSpace(first)), 200)
}

// description is the memory pull request's.
func description(items []item, notice string, say lang.Language) string {
	var lessons, removals []string
	for _, it := range items {
		for _, c := range it.Changes {
			file := markdown.Code(path.Base(c.File))
			switch {
			case c.Added != "":
				lessons = append(lessons, say.F("- **%s**, in %s. From %s, %s", markdown.Inline(c.Added), file, it.Lesson.Source, markdown.Inline(it.Evidence)))
			case c.From != "":
				removals = append(removals, say.F("To make room, %s was merged into %s, with all its text.", markdown.Code(path.Base(c.From)), file))
			case it.Stale != "":
				removals = append(removals, say.F("The code that this entry of %s cites is gone:", file)+"\n\n"+markdown.Block("markdown", c.Dropped))
			default:
				removals = append(removals, say.F("To make room, this entry left %s:", file)+"\n\n"+markdown.Block("markdown", c.Dropped))
			}
		}
		if it.Record != nil {
			lessons = append(lessons, say.F("- The retro record %s.", markdown.Code(it.Record.Path)))
		}
		if it.Lesson != nil && it.NoRoom {
			removals = append(removals, say.F("There was no room for **%s**, from %s.", markdown.Inline(it.Lesson.Title), it.Lesson.Source))
		}
	}
	blocks := []string{say.F("Merge this to let these lessons steer later reviews. Edit the branch as you like: your commits are kept. Closing it rejects them.")}
	if notice != "" {
		blocks = append(blocks, "> "+markdown.Inline(notice))
	}
	if len(lessons) > 0 {
		blocks = append(blocks, say.F("### What comes in"), strings.Join(lessons, "\n"))
	}
	if len(removals) > 0 {
		blocks = append(append(blocks, say.F("### What moves or leaves")), removals...)
	}
	return markdown.Clip(strings.Join(blocks, "\n\n"), report.MaxBody)
}
