package schedule

import (
	"context"
	"embed"
	"errors"
	"slices"
	"strings"

	"harness/agent"
	"harness/bot/internal/workspace"
	"harness/internal/codetools"
	"harness/internal/config"
	"harness/internal/markdown"
	"harness/internal/prompt"
	"harness/internal/skills"
)

//go:embed prompts skills
var files embed.FS

const (
	maxItems = 10
	// patience is how many runs in a row wait for a model, before the inbox is told.
	patience = 5
)

type item struct {
	Title   string `json:"title"`
	Detail  string `json:"detail"`
	Fixable bool   `json:"fixable,omitempty"`
}

type items struct {
	Items []item `json:"items"`
}

// look runs an automation's skill, and returns the items that are new. The
// repository's own skill takes the place of a built-in one of its name, and gets the same facts.
func (r *runner) look(ctx context.Context, a config.Automation, p *progress, key string) ([]item, error) {
	code, err := r.Trusted(ctx)
	if err != nil {
		return nil, err
	}
	own, err := skills.Find(ctx, code.Without(r.Settings.Withheld.Match))
	if err != nil {
		return nil, err
	}
	name := strings.ToLower(a.Skill)
	skill, found := own.Named(name)
	var known facts
	if gather := builtIn[name]; gather != nil {
		if known, err = gather(r, ctx, p.Last); err != nil || len(known.lines) == 0 {
			return nil, err
		}
		if text, err := files.ReadFile("skills/" + name + ".md"); !found && err == nil {
			skill, found = skills.Parse(name, string(text)), true
		}
	}
	if !found {
		return fresh([]item{{Title: r.Say().F("There is no skill %s", markdown.Code(a.Skill)),
			Detail: r.Say().F("Add `.harness/skills/NAME/SKILL.md`, or name one of `triage`, `ci-summary`, `commit-brief` and `calibration`.")}}, p.Reported), nil
	}
	reported, err := r.ask(ctx, a, skill, known, p, key)
	if errors.Is(err, agent.ErrBudget) || errors.Is(err, agent.ErrNoAnswer) && r.Failures >= patience {
		reported, err = []item{{Title: r.Say().F("The automation could not run"), Detail: err.Error()}}, nil
	}
	return append(known.items, fresh(reported, p.Reported)...), err
}

func (r *runner) ask(ctx context.Context, a config.Automation, skill skills.Skill, known facts, p *progress, key string) ([]item, error) {
	code, err := r.Trusted(ctx)
	if err != nil {
		return nil, err
	}
	run := r.NewRun(0, "automation", workspace.Digest(a.Name)[:6]+"-"+key, r.Tip)
	run.Purpose = "automation " + a.Name
	session, _, err := r.Session(ctx, run)
	if err != nil {
		return nil, err
	}
	models := session.Models("research")
	view := codetools.View{Head: code, Base: code, Withheld: r.Settings.Withheld}
	task := agent.Task[items]{
		Name: "automation", System: prompt.Files(files, "automation"), Submit: "submit_report",
		Tools: append(view.Tools(), session.Connectors("research")...),
	}
	room := min(task.Room(models), 40_000)
	task.Prompt = "# The skill\n\n" + markdown.Clip(skill.Text, room/2)
	if len(known.lines) > 0 {
		task.Prompt += "\n\n# The facts\n\n" + markdown.Clip(prompt.Quote(strings.Join(known.lines, "\n")), room)
	}
	if len(p.Reported) > 0 {
		task.Prompt += "\n\n# Reported before\n\n" + markdown.Clip(prompt.Quote(strings.Join(p.Reported, "\n")), room/2)
	}
	task.Prompt += "\n" + prompt.Language(r.Settings.Language)
	answer, err := agent.Run(ctx, session, models, task)
	return answer.Value.Items, err
}

// fresh returns the items, within their limits, whose titles have not been reported.
func fresh(all []item, reported []string) []item {
	var kept []item
	for _, it := range all {
		it.Title, it.Detail = prompt.Tidy(it.Title, 150), prompt.Tidy(it.Detail, 1000)
		if same := func(title string) bool { return strings.EqualFold(title, it.Title) }; it.Title != "" && len(kept) < maxItems && !slices.ContainsFunc(reported, same) {
			kept, reported = append(kept, it), append(slices.Clip(reported), it.Title)
		}
	}
	return kept
}
