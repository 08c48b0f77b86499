package ship

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"harness/agent"
	"harness/bot/internal/command"
	"harness/bot/internal/workspace"
	"harness/internal/codetools"
	"harness/internal/config"
	"harness/internal/markdown"
	"harness/internal/prompt"
	"harness/repo"
	"harness/review"
)

// notes end a develop conversation.
type notes struct {
	Markdown   string       `json:"markdown" jsonschema:"what you did and why, in a few paragraphs"`
	Subject    string       `json:"subject,omitempty" jsonschema:"the commit's subject line"`
	Understand []string     `json:"understand,omitempty"`
	Unverified []string     `json:"unverified,omitempty"`
	Waivers    []waiverPlea `json:"waivers,omitempty"`
}

type waiverPlea struct {
	ID     string `json:"id"`
	Kind   string `json:"kind" enum:"false-positive out-of-scope needs-decision large-refactor conflicts-with-design"`
	Reason string `json:"reason"`
}

// A shift is the tasks that one conversation works on: those with the same model and the same use of memory.
type shift struct {
	model  string
	memory bool
	rows   []row
}

// shifts shares out the tasks that are open. With none, as when only a finding is
// to be fixed, the first task's settings serve.
func shifts(rows []row) []shift {
	var all []shift
	for _, r := range rows {
		if r.Status == statusBuilt || r.Status == statusDone || r.Status == statusSkip {
			continue
		}
		i := slices.IndexFunc(all, func(s shift) bool { return s.model == r.Model && s.memory == r.Memory })
		if i < 0 {
			i, all = len(all), append(all, shift{model: r.Model, memory: r.Memory})
		}
		all[i].rows = append(all[i].rows, r)
	}
	if i := slices.IndexFunc(rows, func(r row) bool { return r.Status != statusSkip }); len(all) == 0 && i >= 0 {
		return []shift{{model: rows[i].Model, memory: rows[i].Memory}}
	} else if len(all) == 0 {
		return []shift{{memory: true}}
	}
	return all
}

// named returns the models that a cell of feature.csv names, by ID or by family, or the role's if it is empty.
func named(session *agent.Session, role, name string) ([]*agent.Model, error) {
	if name == "" {
		return session.Models(role), nil
	}
	models := slices.DeleteFunc(session.Models(""), func(m *agent.Model) bool {
		return !strings.EqualFold(m.ID, name) && !strings.EqualFold(m.Family, name)
	})
	if len(models) == 0 {
		return nil, trouble(fmt.Sprintf("%s names the model %s, which this repository does not have.", tasksRecord, markdown.Code(name)))
	}
	return models, nil
}

// loadRows takes the tasks from the branch, where people may have edited them.
func (l *loop) loadRows(ctx context.Context, at *repo.Snapshot) error {
	if l.Machine.Mode != feature {
		return nil
	}
	if len(l.Rows) == 0 { // a small task has no design
		l.Rows, l.Line.NewRows = []row{{ID: "C1", Task: prompt.Tidy(l.Task.Title, 300), Criteria: "The request is met.", Memory: true}}, true
	}
	text, err := at.Read(ctx, l.Line.Records+"/"+tasksRecord)
	if l.Line.NewRows || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	sheet, err := parseSheet(text)
	if err != nil {
		return err
	}
	sheet.mark(l.Line.Statuses)
	rows, err := sheet.rows()
	if err == nil {
		l.Rows = rows
	}
	return err
}

func (l *loop) develop(ctx context.Context) (event, error) {
	change, err := l.change(ctx)
	if err != nil {
		return "", err
	}
	if err := l.loadRows(ctx, change.Head); err != nil {
		return "", err
	}
	if l.Machine.Mode != feature && l.Machine.Round == 0 {
		if l.Feedback, err = l.complaints(ctx, change.Head.Commit()); err != nil {
			return "", err
		}
		if l.Feedback == "" && l.Task.Instruction == "" {
			return "", trouble(l.Say().F("There is no open finding and no CI failure to fix. Say what to do: `/harness stop`, then `/harness fix TEXT`."))
		}
	}
	session, err := l.session(ctx)
	if err != nil {
		return "", err
	}
	edited := &overlay{base: change.Head, records: l.Line.Records, view: codetools.View{Head: change.Head, Base: change.Base}}
	var said notes
	var makers []string
	rows := l.Rows
	if l.Machine.Mode != feature {
		rows = nil
	}
	for i, s := range shifts(rows) {
		var answer agent.Answer[notes]
		if edited, answer, err = l.work(ctx, session, edited, change, s, i+1); err != nil {
			return "", err
		}
		said, makers = said.joined(answer.Value), append(makers, answer.Model.Family)
	}
	return l.finishRound(ctx, edited, change, said, makers)
}

// work runs one conversation. Each model that takes it up starts from the same files.
func (l *loop) work(ctx context.Context, session *agent.Session, start *overlay, change workspace.Change, s shift, n int) (*overlay, agent.Answer[notes], error) {
	models, err := named(session, "develop", s.model)
	if err != nil {
		return nil, agent.Answer[notes]{}, err
	}
	paths := slices.Clone(l.Task.Files)
	for _, f := range change.Files {
		paths = append(paths, f.Path())
	}
	house, skillTools, err := l.house(ctx, paths, s.memory)
	if err != nil {
		return nil, agent.Answer[notes]{}, err
	}
	var tasks []string
	for _, r := range s.rows {
		tasks = append(tasks, r.String())
	}
	sections := slices.Concat(house, l.request(), []section{
		l.document("Research", researchRecord), l.document("Requirements", requirementsRecord), l.document("The design", designRecord),
		l.document("An outside review of the design: advice only", critiqueRecord), quoted("Your tasks", strings.Join(tasks, "\n")),
		{"What the branch changes so far", prompt.Patches(l.code(change.Files), 15_000)}, quoted("What this round has to mend", l.Feedback),
	})
	for _, m := range models {
		o := start.clone()
		task := agent.Task[notes]{
			Name: fmt.Sprint("develop ", n), System: system("develop"), Submit: "submit_document",
			Tools: slices.Concat(l.readTools(session, "develop", &o.view), o.tools(), skillTools),
			Check: func(ctx context.Context, _ notes) (string, error) { return brokenRules(ctx, o, l.Settings.Rules) },
		}
		task.Prompt = l.brief(task.Room([]*agent.Model{m}), slices.Clone(sections)...)
		answer, err := ask(ctx, l, session, []*agent.Model{m}, task)
		if !errors.Is(err, agent.ErrNoAnswer) {
			return o, answer, err
		}
	}
	return nil, agent.Answer[notes]{}, agent.ErrNoAnswer
}

func (n notes) joined(more notes) notes {
	const most = 8
	short := func(all []string) []string {
		var kept []string
		for _, text := range all[:min(len(all), most)] {
			kept = append(kept, prompt.Tidy(text, 400))
		}
		return kept
	}
	n.Markdown, n.Subject = strings.TrimSpace(n.Markdown+"\n\n"+more.Markdown), cmp.Or(n.Subject, prompt.Tidy(more.Subject, 72))
	n.Understand, n.Unverified = short(append(n.Understand, more.Understand...)), short(append(n.Unverified, more.Unverified...))
	for _, plea := range more.Waivers[:min(len(more.Waivers), most)] {
		// The plea is kept only if it reads as a command that a person could give.
		if c, _ := command.Parse(fmt.Sprintf("/harness waive %s %s: %s", plea.ID, plea.Kind, prompt.Tidy(plea.Reason, 300))); c.Finding != "" && c.Kind != "" {
			n.Waivers = append(n.Waivers, waiverPlea{c.Finding, c.Kind, c.Text})
		}
	}
	return n
}

// brokenRules tells of the repository's blocking rules that an overlay's edits break, or "".
func brokenRules(ctx context.Context, o *overlay, rules []config.Rule) (string, error) {
	change, err := repo.Compare(ctx, o.base, o.view.Head, func(string) repo.Reason { return "" })
	if err != nil {
		return "", err
	}
	broken, err := review.BrokenRules(rules, change.Files)
	var b strings.Builder
	for _, f := range broken {
		if f.Blocking() {
			fmt.Fprintf(&b, "%s:%d: %s %s\n", f.Path, f.Line, f.Scenario, f.Fix)
		}
	}
	if b.Len() == 0 {
		return "", err
	}
	return "Your edits break the repository's rules, and cannot be committed so:\n" + b.String(), err
}

func (l *loop) finishRound(ctx context.Context, o *overlay, change workspace.Change, said notes, makers []string) (event, error) {
	if broken, err := brokenRules(ctx, o, l.Settings.Rules); err != nil || broken != "" {
		return "", cmp.Or(err, error(trouble(broken)))
	}
	if len(o.edits) == 0 && len(said.Waivers) == 0 && (l.Line.Pull == 0 || l.Machine.Mode == fix) {
		return "", trouble(l.Say().F("The developing agent changed nothing. It says: %s", prompt.Tidy(said.Markdown, 400)))
	}
	round := l.Machine.Round + 1
	l.Line.append(developRecord, l.Say().F("## Round %d", round)+"\n\n"+markdown.Document(markdown.Clip(l.Agents.Secrets.Text(said.Markdown), maxDocument)))
	said.Markdown = ""
	// What a person has to know about the earlier rounds still holds.
	l.Said = notes{Understand: l.Said.Understand, Unverified: l.Said.Unverified}.merged(said)
	for _, family := range makers {
		if !slices.Contains(l.Makers, family) {
			l.Makers = append(l.Makers, family)
		}
	}
	for _, s := range shifts(l.Rows) {
		for _, r := range s.rows {
			l.mark(r.ID, statusBuilt)
		}
	}
	if len(o.edits) > 0 {
		l.Line.Work = &work{Base: change.Head.Commit(), Edits: o.sorted(), Subject: cmp.Or(said.Subject, fmt.Sprintf("Work on #%d, round %d", l.Number, round))}
	}
	if len(said.Waivers) > 0 {
		return wantWaiver, nil
	}
	return passed, nil
}

// merged puts a new round's points before the earlier ones.
func (n notes) merged(latest notes) notes {
	unseen := func(old, fresh []string) []string {
		return slices.DeleteFunc(slices.Clone(old), func(text string) bool { return slices.Contains(fresh, text) })
	}
	return latest.joined(notes{Understand: unseen(n.Understand, latest.Understand), Unverified: unseen(n.Unverified, latest.Unverified)})
}

// mark sets a task's status, here and for the next commit of feature.csv.
func (l *loop) mark(id, status string) {
	if l.Line.Statuses == nil {
		l.Line.Statuses = map[string]string{}
	}
	l.Line.Statuses[id] = status
	l.Rows[slices.IndexFunc(l.Rows, row{ID: id}.same)].Status = status
}
