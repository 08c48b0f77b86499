package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"harness/bot/internal/branch"
	"harness/bot/internal/workspace"
	"harness/internal/forge"
	"harness/internal/markdown"
	"harness/repo"
	"harness/review"
)

// A line is the branch that the work goes to, with what has yet to be pushed.
type line struct {
	Branch  string `json:"branch"`
	Records string `json:"records,omitempty"` // the folder; empty on a person's pull request
	Pull    int    `json:"pull,omitempty"`
	Fork    bool   `json:"fork,omitempty"`

	Work     *work             `json:"work,omitempty"`
	Appends  map[string]string `json:"appends,omitempty"`  // by record
	Statuses map[string]string `json:"statuses,omitempty"` // by task
	NewRows  bool              `json:"new_rows,omitempty"` // feature.csv is to be written anew

	Pushing   string `json:"pushing,omitempty"` // the commit that may or may not have reached the branch
	Last      string `json:"last,omitempty"`    // the App's latest commit
	Code      string `json:"code,omitempty"`    // the latest commit up to Last that is more than records
	Described string `json:"described,omitempty"`
}

// work is a round's edits.
type work struct {
	Base    string       `json:"base"`
	Subject string       `json:"subject"`
	Edits   []forge.Edit `json:"edits"`
	Sent    bool         `json:"sent,omitempty"` // as suggestions, which may have arrived
}

func (n *line) append(record, text string) {
	if n.Records == "" {
		return
	}
	if n.Appends == nil {
		n.Appends = map[string]string{}
	}
	n.Appends[record] += "\n" + strings.TrimSpace(text) + "\n"
}

// head returns the commit that the work stands at: the default branch's until there is one of its own.
func (l *loop) head(ctx context.Context) (string, error) {
	if l.Line.Fork {
		pull, err := l.github.Pull(ctx, l.Line.Pull)
		return pull.Head, err
	}
	tip, err := branch.Tip(ctx, l.github, l.Line.Branch)
	return cmp.Or(tip, l.Tip), err
}

// change returns all that the branch changes.
func (l *loop) change(ctx context.Context) (workspace.Change, error) {
	pull := forge.Pull{Open: true, BaseRef: l.DefaultBranch}
	var err error
	if l.Line.Pull != 0 {
		if pull, err = l.github.Pull(ctx, l.Line.Pull); err != nil {
			return workspace.Change{}, err
		}
	}
	if pull.Head, err = l.head(ctx); err != nil { // a pull request can lag behind its branch
		return workspace.Change{}, err
	}
	return l.PullChange(ctx, pull)
}

// code leaves the records out of a change.
func (l *loop) code(files []repo.File) []repo.File {
	return slices.DeleteFunc(slices.Clone(files), func(f repo.File) bool {
		return l.Line.Records != "" && strings.HasPrefix(f.Path(), l.Line.Records+"/")
	})
}

// watchPull ends the loop if its pull request has closed, and lets it go on once a waiver that it asked for is granted.
func (l *loop) watchPull(ctx context.Context) error {
	if l.Line.Pull == 0 || !l.Machine.active() {
		return nil
	}
	pull, err := l.github.Pull(ctx, l.Line.Pull)
	if err != nil {
		return err
	}
	if !pull.Open {
		l.Line.Work, l.Line.Appends = nil, nil
		l.apply(pullClosed)
		return nil
	}
	if l.Machine.Pause != forWaiver || l.Line.Work != nil {
		return nil
	}
	r, err := l.verdict(ctx, pull.Head)
	if r != nil && r.Verdict == review.Clear {
		l.apply(orderContinue)
	}
	return err
}

// push commits a round's edits with the records so far. Records alone wait until a person may want to read them.
func (l *loop) push(ctx context.Context) error {
	n := &l.Line
	read := !l.Machine.running() && l.Machine.Pause != forAnswer || l.Machine.Stage == ready
	switch {
	case l.Machine.Pause == stopped && n.Pushing == "":
		return nil
	case n.Fork && n.Work != nil:
		return l.suggest(ctx)
	}
	for n.Work != nil || n.Pushing != "" || read && len(n.Appends) > 0 {
		if err := l.commit(ctx); err != nil && !errors.Is(err, branch.ErrMoved) {
			return err
		}
	}
	if !l.Task.OnIssue || n.Code == "" || l.Machine.Stage == closed {
		return nil
	}
	return l.propose(ctx)
}

func (l *loop) commit(ctx context.Context) error {
	n := &l.Line
	tip, err := branch.Tip(ctx, l.github, n.Branch)
	if err != nil {
		return err
	}
	if n.Pushing != "" {
		return l.confirm(ctx, tip)
	}
	if tip == "" && !l.Task.OnIssue {
		return trouble(l.Say().F("The branch %s is gone.", markdown.Code(n.Branch)))
	}
	c := forge.Commit{TreeOf: cmp.Or(tip, l.Tip), Message: fmt.Sprintf("Update the records of #%d", l.Number)}
	if n.Work != nil {
		if tip == "" {
			c.TreeOf = n.Work.Base
		}
		if clash, err := l.clashes(ctx, c.TreeOf); err != nil || clash {
			return err
		}
		// The trailers keep the family that wrote the code from clearing a blocker in it.
		c.Edits, c.Message = n.Work.Edits, markdown.Inline(n.Work.Subject)+"\n\nAssisted-by: "+strings.Join(l.Makers, "\nAssisted-by: ")
	}
	records, err := l.records(ctx, c.TreeOf)
	if err != nil {
		return err
	}
	c.Parents, c.Edits = []string{c.TreeOf}, slices.Concat(c.Edits, records)
	commit, err := l.github.CreateCommit(ctx, c)
	if err != nil {
		return err
	}
	if n.Work == nil && tip != n.Last && n.Code != "" {
		n.Code = tip // a person's
	}
	n.Pushing = commit
	if err := l.record.Save(ctx); err != nil {
		return err
	}
	err = branch.Move(ctx, l.github, n.Branch, tip, commit)
	if err == nil {
		return l.confirm(ctx, commit)
	}
	if errors.Is(err, branch.ErrMoved) || forge.Permanent(err) {
		n.Pushing = ""
	}
	return err
}

// confirm settles whether the commit that was being pushed is on the branch.
func (l *loop) confirm(ctx context.Context, tip string) error {
	n := &l.Line
	landed := tip == n.Pushing
	if !landed && tip != "" {
		comparison, err := l.github.Compare(ctx, n.Pushing, tip)
		if err != nil && !forge.Permanent(err) {
			return err
		}
		landed = comparison.MergeBase == n.Pushing
	}
	if landed {
		if n.Last = n.Pushing; n.Work != nil {
			n.Code = n.Pushing
		}
		n.Work, n.Appends, n.Statuses, n.NewRows = nil, nil, nil, false
	}
	n.Pushing = ""
	return l.record.Save(ctx)
}

// clashes reports whether a person has changed a file of the round since it began. Their commit stays, and the round is done again.
func (l *loop) clashes(ctx context.Context, tip string) (bool, error) {
	was, err := l.Snapshot(ctx, l.Line.Work.Base)
	if err != nil {
		return false, err
	}
	is, err := l.Snapshot(ctx, tip)
	if err != nil {
		return false, err
	}
	if !slices.ContainsFunc(l.Line.Work.Edits, func(e forge.Edit) bool {
		before, _ := was.Entry(e.Path)
		after, _ := is.Entry(e.Path)
		return before != after
	}) {
		return false, nil
	}
	for id, status := range l.Line.Statuses {
		if status == statusBuilt {
			l.mark(id, "todo")
		}
	}
	l.Line.Work = nil
	delete(l.Line.Appends, developRecord)
	l.apply(overtaken)
	return true, nil
}

// records returns the edits that bring the records up to date, and vouches for them to the gate.
func (l *loop) records(ctx context.Context, commit string) ([]forge.Edit, error) {
	texts, err := l.recordTexts(ctx, commit)
	if err != nil {
		return nil, err
	}
	at, err := l.Snapshot(ctx, commit)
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

func (l *loop) recordTexts(ctx context.Context, commit string) (map[string]string, error) {
	n, m := l.Line, l.Machine
	if n.Records == "" {
		return nil, nil
	}
	at, err := l.Snapshot(ctx, commit)
	if err != nil {
		return nil, err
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

// propose opens the feature's pull request as a draft, and keeps its description current.
func (l *loop) propose(ctx context.Context) error {
	n := &l.Line
	title, body := markdown.Clip(l.Task.Title, 200), l.description()
	if n.Pull != 0 && (n.Described == workspace.Digest(body) || !l.Machine.active()) {
		return nil
	}
	pulls, err := l.github.PullsFrom(ctx, n.Branch)
	if err != nil {
		return err
	}
	if err := l.record.Save(ctx); err != nil {
		return err
	}
	if i := slices.IndexFunc(pulls, func(p forge.Pull) bool { return p.Open }); i >= 0 {
		n.Pull, err = pulls[i].Number, l.github.EditPull(ctx, pulls[i].Number, pulls[i].Title, body)
	} else if n.Pull == 0 {
		n.Pull, err = l.github.CreatePull(ctx, forge.Proposal{Branch: n.Branch, Base: l.DefaultBranch, Title: title, Body: body, Draft: true})
	}
	if err == nil {
		n.Described = workspace.Digest(body)
	}
	return err
}

func (l *loop) ready(ctx context.Context) (event, error) {
	if !l.Task.OnIssue || l.Machine.Mode == fix {
		return passed, nil
	}
	pull, err := l.github.Pull(ctx, l.Line.Pull)
	if err == nil && pull.Draft {
		err = l.github.MarkReady(ctx, pull.Number)
	}
	return passed, err
}
