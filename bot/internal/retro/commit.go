package retro

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"harness/bot/internal/branch"
	"harness/bot/internal/workspace"
	"harness/internal/forge"
	"harness/internal/history"
	"harness/internal/markdown"
	"harness/memory"
	"harness/repo"
)

func (m *writer) folderAt(ctx context.Context, commit string) (*repo.Snapshot, memory.Folder, error) {
	snapshot, err := m.Snapshot(ctx, commit)
	if err != nil {
		return nil, nil, err
	}
	folder, err := memory.Load(ctx, snapshot)
	return snapshot, folder, err
}

// pure reports whether no person has a commit on the memory branch.
func (m *writer) pure(ctx context.Context, tip string) (bool, error) {
	authored, err := branch.Of(ctx, m.Board.Store, m.Repo, forge.Pull{HeadRef: branch.Memory})
	return tip == "" || slices.Contains(authored.Pure, tip), err
}

func (m *writer) commitDirectly(ctx context.Context) error {
	edits, err := m.edits(ctx, m.Tip, m.Tip, func(item) bool { return true })
	if err != nil {
		return err
	}
	if len(edits) > 0 {
		commit, err := m.commit(ctx, forge.Commit{Parents: []string{m.Tip}, TreeOf: m.Tip, Edits: edits})
		if err != nil {
			return err
		}
		if err := branch.Move(ctx, m.github, m.DefaultBranch, m.Tip, commit); err != nil {
			return err
		}
	}
	m.Items = nil
	return nil
}

// propose brings the items to the memory branch, and reports whether there is anything to merge.
//
// While the branch is the App's alone, it is rebuilt from the default branch's
// memory, so it follows that. Once a person has a commit on it, new items are only
// added on top.
func (m *writer) propose(ctx context.Context, tip string) (bool, error) {
	pure, err := m.pure(ctx, tip)
	if err != nil {
		return false, err
	}
	_, trusted, err := m.folderAt(ctx, m.Tip)
	if err != nil {
		return false, err
	}
	base := workspace.Digest(fileTexts(trusted))
	commit, from := forge.Commit{Parents: []string{tip}, TreeOf: tip}, tip
	if pure {
		from = m.Tip
	}
	switch {
	case tip == "":
		commit = forge.Commit{Parents: []string{m.Tip}, TreeOf: m.Tip}
	case pure && base != m.Base:
		commit = forge.Commit{Parents: []string{tip, m.Tip}, TreeOf: m.Tip}
	}
	commit.Edits, err = m.edits(ctx, from, commit.TreeOf, func(it item) bool { return pure || it.Commit == "" })
	if err != nil {
		return false, err
	}
	if len(commit.Edits) == 0 && tip == "" {
		m.Items = nil
		return false, nil
	}
	if len(commit.Edits) > 0 || len(commit.Parents) > 1 {
		if tip, err = m.push(ctx, commit, tip, pure); err != nil {
			return false, err
		}
	}
	m.Base = base
	for i, it := range m.Items {
		if it.Commit == "" {
			m.Items[i].Commit = tip
		}
	}
	return true, nil
}

func (m *writer) push(ctx context.Context, c forge.Commit, tip string, pure bool) (string, error) {
	commit, err := m.commit(ctx, c)
	if err == nil && pure {
		err = branch.Remember(ctx, m.Board.Store, m.Repo, branch.Memory, func(a *branch.Authored) { a.Pure = append(a.Pure, commit) })
	}
	if err != nil {
		return "", err
	}
	return commit, branch.Move(ctx, m.github, branch.Memory, tip, commit)
}

// commit's message says what left, since with `write: commit` nothing else does.
func (m *writer) commit(ctx context.Context, c forge.Commit) (string, error) {
	if err := m.saved.Save(ctx); err != nil {
		return "", err
	}
	var lines []string
	for _, it := range m.Items {
		for _, change := range it.Changes {
			heading, _, _ := strings.Cut(change.Dropped, "\n")
			switch {
			case it.Commit != "":
			case change.Added != "":
				lines = append(lines, "Add: "+change.Added)
			case change.From != "":
				lines = append(lines, "Merge "+change.From+" into "+change.File)
			default:
				lines = append(lines, "Remove: "+strings.TrimLeft(heading, "# "))
			}
		}
	}
	c.Message = "Update the review memory\n\n" + markdown.Bullets(lines)
	return m.github.CreateCommit(ctx, c)
}

// edits applies some of the items to one commit's memory, and returns what makes another commit hold the result.
func (m *writer) edits(ctx context.Context, from, onto string, wanted func(item) bool) ([]forge.Edit, error) {
	_, folder, err := m.folderAt(ctx, from)
	if err != nil {
		return nil, err
	}
	snapshot, old, err := m.folderAt(ctx, onto)
	if err != nil {
		return nil, err
	}
	records := map[string]string{}
	for i := range m.Items {
		switch it := &m.Items[i]; {
		case !wanted(*it):
		case it.Record != nil:
			err = appendRecord(ctx, snapshot, records, *it.Record)
		default:
			folder, err = m.apply(ctx, folder, it)
		}
		if err != nil {
			return nil, err
		}
	}
	was, is := fileTexts(old), fileTexts(folder)
	maps.Copy(is, records)
	var edits []forge.Edit
	for _, path := range slices.Sorted(maps.Keys(is)) {
		if text, existed := was[path]; !existed || text != is[path] {
			edits = append(edits, forge.Edit{Path: path, Content: is[path]})
		}
	}
	for _, file := range old {
		if _, kept := is[file.Path]; !kept {
			edits = append(edits, forge.Edit{Path: file.Path, Remove: true})
		}
	}
	return edits, nil
}

func fileTexts(folder memory.Folder) map[string]string {
	texts := map[string]string{}
	for _, file := range folder {
		texts[file.Path] = file.String()
	}
	return texts
}

// appendRecord adds to a record what it does not hold yet.
func appendRecord(ctx context.Context, s *repo.Snapshot, records map[string]string, r record) error {
	text, begun := records[r.Path]
	if !begun {
		var err error
		if text, err = s.Read(ctx, r.Path); errors.Is(err, repo.ErrNotText) {
			return nil
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if !strings.Contains(text, r.Text) {
		records[r.Path] = strings.TrimLeft(text+"\n"+r.Text, "\n")
	}
	return nil
}

func (m *writer) apply(ctx context.Context, folder memory.Folder, it *item) (memory.Folder, error) {
	if it.Lesson == nil {
		next, change, dropped := folder.Drop(it.Stale)
		if dropped {
			it.Changes = []memory.Change{change}
		}
		return next, nil
	}
	calibration, err := history.CalibrationOf(ctx, m.Board.Store, m.Repo)
	if err != nil {
		return nil, err
	}
	terms := memory.Terms{MaxFiles: m.Settings.Memory.MaxFiles, Credits: calibration.Credits}
	var plan memory.Plan
	if it.Plan == nil && !folder.Fits(*it.Lesson, terms.MaxFiles) {
		session, _, err := m.Session(ctx, m.NewRun(it.From, "memory", workspace.Digest(it.Lesson)[:8], m.Tip))
		if err != nil {
			return nil, err
		}
		if plan, err = folder.PlanRoom(ctx, session, *it.Lesson, terms, m.Settings.Withheld); err != nil {
			return nil, err
		}
		it.Plan = &plan
	} else if it.Plan != nil {
		plan = *it.Plan
	}
	next, changes, ok := folder.Add(*it.Lesson, plan, terms)
	if it.NoRoom = !ok; len(changes) > 0 || !ok {
		it.Changes = changes
	}
	return next, nil
}
