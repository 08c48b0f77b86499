package ship

import (
	"context"
	"errors"
	"strings"

	"harness/bot/internal/branch"
	"harness/bot/internal/workspace"
	"harness/internal/forge"
	"harness/repo"
)

// catchUp merges the default branch into one that holds only records, and returns the change as it then is. A design
// may have waited weeks for its approval, and code that is written on the old base would start with conflicts.
func (l *loop) catchUp(ctx context.Context, change workspace.Change) (workspace.Change, error) {
	if l.Line.Last == "" || l.Line.Code != "" || l.Line.Pull != 0 || change.Base.Commit() == l.Tip {
		return change, nil
	}
	var records []forge.Edit
	for _, path := range repo.ChangedPaths(change.Base, change.Head) {
		if entry, _ := change.Head.Entry(path); entry.Mode != repo.Regular || !strings.HasPrefix(path, l.Line.Records+"/") {
			return change, nil // a person has begun, on that base
		}
		text, err := change.Head.Read(ctx, path)
		if errors.Is(err, repo.ErrNotText) {
			return change, nil
		} else if err != nil {
			return change, err
		}
		records = append(records, forge.Edit{Path: path, Content: text})
	}
	tip := change.Head.Commit()
	merge, err := l.github.CreateCommit(ctx, forge.Commit{Parents: []string{tip, l.Tip}, TreeOf: l.Tip, Message: "Merge the default branch", Edits: records})
	if err == nil {
		err = branch.Move(ctx, l.github, l.Line.Branch, tip, merge)
	}
	if forge.Permanent(err) { // as by a rule that asks for linear history
		l.Log.Warn("the branch stays on its old base", "error", err.Error())
		return change, nil
	} else if err != nil {
		return change, err
	}
	return l.change(ctx)
}
