package ship

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"harness/bot/internal/branch"
	"harness/internal/forge"
	"harness/repo"
)

// The records, in a feature's folder.
const (
	researchRecord     = "research.md"
	requirementsRecord = "requirements.md"
	designRecord       = "design.md"
	critiqueRecord     = "third_party_review.md"
	developRecord      = "implementation.md"
	gateRecord         = "review.md"
	qaRecord           = "test_report.md"
	tasksRecord        = "feature.csv"
	stateRecord        = "harness.yaml"
)

// append adds to a record with the next commit.
func (n *line) append(record, text string) {
	if n.Records == "" {
		return
	}
	if n.Appends == nil {
		n.Appends = map[string]string{}
	}
	n.Appends[record] += "\n" + strings.TrimSpace(text) + "\n"
}

// records returns the edits that bring the records up to date, and vouches for them to the gate.
func (l *loop) records(ctx context.Context, commit string) ([]forge.Edit, error) {
	at, err := l.Snapshot(ctx, commit)
	if err != nil {
		return nil, err
	}
	texts, err := l.recordTexts(ctx, at)
	if err != nil {
		return nil, err
	}
	var edits []forge.Edit
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		edits = append(edits, forge.Edit{Path: l.Line.Records + "/" + name, Content: texts[name]})
	}
	return edits, branch.Remember(ctx, l.Board.Store, l.Repo, l.Line.Branch, func(a *branch.Authored) {
		a.Watcher = &l.Subject
		for _, e := range edits {
			// Once a person has written in a record, the gate reads it.
			if old, exists := at.Entry(e.Path); !exists || a.WroteRecord(old.Path, old.Hash) || strings.HasSuffix(e.Path, stateRecord) {
				a.AddRecord(e.Path, e.Content)
			}
		}
	})
}

func (l *loop) recordTexts(ctx context.Context, at *repo.Snapshot) (map[string]string, error) {
	n, m := l.Line, l.Machine
	if n.Records == "" {
		return nil, nil
	}
	texts := map[string]string{stateRecord: fmt.Sprintf(
		"# A copy of the state that the App keeps. Editing it changes nothing.\nformat: 1\nissue: %d\nmode: %s\nstage: %s\nround: %d\npaused: %q\n",
		l.Number, m.Mode, m.Stage, m.Round, m.Pause)}
	for _, name := range append(slices.Collect(maps.Keys(n.Appends)), tasksRecord) {
		old, err := at.Read(ctx, n.Records+"/"+name)
		switch {
		case errors.Is(err, repo.ErrNotText): // whatever a person has put there stays
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, err
		case name != tasksRecord:
			texts[name] = strings.TrimPrefix(old+n.Appends[name], "\n")
		case len(l.Rows) > 0 && (n.NewRows || old == ""):
			texts[name] = newSheet(l.Rows).String()
		case len(n.Statuses) > 0:
			if sheet, err := parseSheet(old); err == nil {
				sheet.mark(n.Statuses)
				texts[name] = sheet.String()
			}
		}
	}
	return texts, nil
}
