package retro

import (
	"context"
	"errors"
	"slices"
	"time"

	"harness/bot/internal/branch"
	"harness/bot/internal/job"
	"harness/bot/internal/post"
	"harness/bot/internal/workspace"
	"harness/internal/forge"
	"harness/internal/markdown"
	"harness/memory"
)

// maxItems is how many changes wait for a person at a time. More are not taken.
const maxItems = 60

// pending is what waits to enter a repository's memory.
type pending struct {
	Items  []item        `json:"items,omitempty"`
	Taken  map[int]int64 `json:"taken,omitempty"`  // the serials of recent retros, by pull request
	Spared []string      `json:"spared,omitempty"` // stale entries whose removal a person rejected

	Number    int    `json:"number,omitempty"`    // of the open pull request
	Described string `json:"described,omitempty"` // the digest of its description
	Base      string `json:"base,omitempty"`      // the digest of the default branch's memory that the branch was built on
}

// An item is one change to the memory: a lesson, the removal of a stale entry, or a retro record.
type item struct {
	Lesson   *memory.Lesson `json:"lesson,omitempty"`
	Evidence string         `json:"evidence,omitempty"`
	Plan     *memory.Plan   `json:"plan,omitempty"` // asked for once
	Stale    string         `json:"stale,omitempty"`
	Record   *record        `json:"record,omitempty"`
	From     int            `json:"from,omitempty"` // the pull request that taught it

	Changes []memory.Change `json:"changes,omitempty"` // what applying it did
	NoRoom  bool            `json:"no_room,omitempty"`
	Commit  string          `json:"commit,omitempty"` // the one that brought it to the branch
	Told    post.Sticky     `json:"told,omitzero"`    // that GitHub refuses it
}

type writer struct {
	*workspace.Workspace
	*job.Job
	github GitHub
	saved  *job.Record[pending]
	*pending
}

// Memory brings the pending lessons to the memory branch, or to the default branch. It never forces a push.
func (w *Workflow) Memory(ctx context.Context, j *job.Job) (time.Time, error) {
	saved, err := job.Claim[pending](ctx, j, j.Key())
	if err != nil {
		return time.Time{}, err
	}
	m := &writer{Job: j, github: w.GitHub(j.Repo), saved: saved, pending: saved.Value}
	notes, err := j.Notes(ctx)
	if err != nil || len(notes) == 0 && len(m.Items) == 0 { // only a merge starts anything
		return time.Time{}, err
	}
	if m.Workspace, err = w.Loaded(ctx, j.Repo, m.github); err != nil {
		return time.Time{}, err
	}
	err = m.write(ctx, notes)
	if errors.Is(err, branch.ErrMoved) { // read it again, and apply the lessons again
		return time.Now(), saved.Save(ctx)
	}
	if err != nil {
		return time.Time{}, err
	}
	return time.Time{}, saved.Save(ctx)
}

func (m *writer) write(ctx context.Context, notes []job.Note) error {
	if err := m.collect(ctx, notes); err != nil || len(m.Items) == 0 && m.pending.Number == 0 {
		return err
	}
	tip, open, err := m.settle(ctx)
	if err != nil || len(m.Items) == 0 {
		return err
	}
	notice := ""
	if m.Settings.Memory.Write == "commit" && !open {
		err := m.commitDirectly(ctx)
		if !errors.Is(err, forge.ErrRefused) {
			return err
		}
		notice = m.Say().F("`memory.write` is `commit`, but the default branch refuses the App's commits: %v", err)
	}
	proposed, err := m.propose(ctx, tip)
	if err == nil && proposed {
		err = m.describe(ctx, notice)
	}
	if errors.Is(err, forge.ErrRefused) {
		return m.tellRefusal(ctx, err)
	}
	return err
}

// collect takes in the lessons of the retros that have ended, and the entries that have gone stale.
func (m *writer) collect(ctx context.Context, notes []job.Note) error {
	taken := map[int]int64{} // a note is seen again only until a run succeeds
	for _, note := range notes {
		o, err := job.Peek[outcome](ctx, m.Board.Store, job.Subject{Kind: job.Retro, Repo: m.Repo, Number: note.Member}.Key())
		if err != nil {
			return err
		}
		if o.Serial != m.Taken[note.Member] && o.Serial != taken[note.Member] {
			m.take(note.Member, o)
		}
		taken[note.Member] = o.Serial
	}
	m.Taken = taken

	trusted, folder, err := m.folderAt(ctx, m.Tip)
	if err != nil {
		return err
	}
	stale, err := folder.Stale(ctx, trusted)
	isStale := func(key string) bool {
		return slices.ContainsFunc(stale, func(e memory.Entry) bool { return memory.Key(e.Title) == key })
	}
	if err != nil {
		return err
	}
	m.Spared = slices.DeleteFunc(m.Spared, func(key string) bool { return !isStale(key) })
	for _, e := range stale {
		key := memory.Key(e.Title)
		if !slices.Contains(m.Spared, key) && !slices.ContainsFunc(m.Items, func(it item) bool { return it.Stale == key }) {
			m.add(item{Stale: key})
		}
	}
	return m.saved.Save(ctx)
}

func (m *writer) take(number int, o outcome) {
	for _, l := range o.Lessons {
		same := func(it item) bool { return it.Lesson != nil && memory.Key(it.Lesson.Title) == memory.Key(l.Title) }
		i := slices.IndexFunc(o.Events, func(e memory.Event) bool { return e.ID == l.Evidence })
		if !slices.ContainsFunc(m.Items, same) {
			m.add(item{Lesson: &l, Evidence: evidenceLine(o.Events[i]), From: number})
		}
	}
	if o.Record != nil {
		m.add(item{Record: o.Record, From: number})
	}
}

func (m *writer) add(it item) {
	if len(m.Items) < maxItems {
		m.Items = append(m.Items, it)
	} else {
		m.Log.Warn("memory change not proposed: too many are waiting for a person", "from", it.From)
	}
}

// settle deals with a memory pull request that was merged or closed. It returns
// the branch's tip, and whether there is an open one.
func (m *writer) settle(ctx context.Context) (tip string, open bool, err error) {
	if tip, err = branch.Tip(ctx, m.github, branch.Memory); err != nil {
		return "", false, err
	}
	pulls, err := m.github.PullsFrom(ctx, branch.Memory)
	if err != nil || len(pulls) == 0 {
		return tip, false, err
	}
	if i := slices.IndexFunc(pulls, func(p forge.Pull) bool { return p.Open }); i >= 0 {
		m.pending.Number = pulls[i].Number
		return tip, true, nil
	}
	last := pulls[0]
	if last.Number != m.pending.Number && last.Head != tip {
		return tip, false, nil // it was settled before; this branch has yet to get its pull request
	}
	// What the pull request held is merged or rejected. A commit that came just too late for it is neither.
	var kept []item
	for _, it := range m.Items {
		switch {
		case it.Commit == "" || it.Commit == tip && tip != last.Head:
			it.Commit = ""
			kept = append(kept, it)
		case it.Stale != "":
			m.Spared = append(m.Spared, it.Stale)
		}
	}
	m.Items = kept
	pure, err := m.pure(ctx, tip)
	if err != nil {
		return "", false, err
	}
	if err := m.saved.Save(ctx); err != nil {
		return "", false, err
	}
	// Starting afresh needs no force. GitHub can restore the branch from the closed pull request.
	if tip != "" && (pure || tip == last.Head) {
		if err := m.github.DeleteBranch(ctx, branch.Memory); err == nil {
			tip = ""
		} else if !forge.Permanent(err) {
			return "", false, err
		}
	}
	m.pending.Number, m.Described, m.Base = 0, "", ""
	return tip, false, nil
}

func (m *writer) describe(ctx context.Context, notice string) (err error) {
	title, body := m.Say().F("Update the review memory"), description(m.Items, notice, m.Say())
	if workspace.Digest(body) == m.Described {
		return nil
	}
	if err := m.saved.Save(ctx); err != nil {
		return err
	}
	if m.pending.Number == 0 {
		m.pending.Number, err = m.github.CreatePull(ctx, forge.Proposal{Branch: branch.Memory, Base: m.DefaultBranch, Title: title, Body: body})
	} else {
		err = m.github.EditPull(ctx, m.pending.Number, title, body)
	}
	if err == nil {
		m.Described = workspace.Digest(body)
	}
	return err
}

// tellRefusal says on the newest lesson's own pull request why it was not written. The lessons stay pending.
func (m *writer) tellRefusal(ctx context.Context, cause error) error {
	m.Log.Warn("memory not written", "error", cause.Error())
	for i, it := range slices.Backward(m.Items) {
		if it.Lesson == nil {
			continue
		}
		text := m.Say().F("A lesson from this pull request could not be proposed on `%s`: %s. It is kept, and tried again after the next merge.",
			branch.Memory, markdown.Inline(markdown.Clip(cause.Error(), 400)))
		if err := m.Items[i].Told.Set(ctx, m.github, m.saved, it.From, post.Marker("memory")+text); !forge.Permanent(err) {
			return err
		}
		break
	}
	return nil
}
