package review

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"harness/agent"
	"harness/internal/prompt"
)

type judgement struct {
	Verdict     string   `json:"verdict" enum:"confirmed refuted"`
	Severity    Severity `json:"severity" enum:"critical important minor suggestion"`
	Reason      string   `json:"reason"`
	Preexisting bool     `json:"preexisting,omitempty"`
	Unseen      bool     `json:"unseen,omitempty"`
}

// verify has another family try to refute a blocker, and reports whether one answered.
func (r *round) verify(ctx context.Context, name string, f *Finding, objection string) (bool, error) {
	models := r.checkers(f.RaisedBy)
	if objection != "" && len(models) == 0 {
		models = r.checkers(nil) // every family raised it: a fresh look with the person's reason is the best there is
	}
	if len(models) == 0 || r.Withheld.Match(f.Path) {
		return false, nil
	}
	task := agent.Task[judgement]{Name: name, System: system("verify", "severity", "data"), Tools: r.tools("verify"), Submit: "submit_verdict"}
	task.Prompt = r.brief(task.Room(models))
	text, err := r.describe(ctx, *f, task.Room(models))
	if err != nil {
		return false, err
	}
	task.Prompt += "\n# The finding\n\n" + text
	if objection != "" {
		task.Prompt += "\n# An objection\n\nA member of the team disputes the finding. They know the project, and they also want to merge: " +
			"check what they say against the code.\n\n" + prompt.Quote(objection) + "\n"
	}
	if p := r.files[f.Path]; p != nil {
		text, room := p.wide(false, maxCallees), min(task.Room(models)/2, maxGroupTokens/4)
		if agent.Tokens(text) > room {
			text = patchesWithin([]*patch{p}, room)
		}
		task.Prompt += "\n# The patch of that file\n\n" + text
	}
	answer, ok, err := ask(ctx, r, models, task)
	if ok {
		*f = judge(*f, answer.Value, answer.Model.Family, r.wrote(answer.Model.Family))
	}
	return ok, err
}

// judge applies a verifier's judgement. The lower severity holds, but the family
// that wrote the change cannot clear a blocker.
func judge(f Finding, j judgement, family string, wroteTheChange bool) Finding {
	opinion := Opinion{Family: family, Reason: prompt.Tidy(j.Reason, maxProse)}
	judged := f
	switch {
	case j.Verdict == "refuted":
		judged.State = Refuted
	case j.Preexisting:
		judged.Exempt = Preexisting
	case j.Unseen:
		judged.Exempt = Unseen
	default:
		judged.Severity = lower(f.Severity, j.Severity)
	}
	if wroteTheChange && !judged.Blocking() {
		judged, opinion.Overruled = f, true
	}
	judged.Opinion = &opinion
	return judged
}

// checkers returns the verifying models outside some families. Those of a family that wrote the change come last.
func (r *round) checkers(except []string) []*agent.Model {
	var neutral, authors []*agent.Model
	for _, m := range r.session.Models("verify") {
		switch {
		case slices.Contains(except, m.Family):
		case r.wrote(m.Family):
			authors = append(authors, m)
		default:
			neutral = append(neutral, m)
		}
	}
	return append(neutral, authors...)
}

func (r *round) wrote(family string) bool { return credited(r.Commits, family) }

var (
	credit = regexp.MustCompile(`(?im)^\W*(?:(?:co-authored|assisted|generated)-by:|generated with)(.*)$`)
	// products are the names under which each family's coding agents sign. A bare
	// "Claude" or "Jules" is more often a person.
	products = map[string][]string{
		"anthropic": {"claude code", "claude opus", "claude sonnet", "claude haiku", "claude fable"},
		"openai":    {"codex", "chatgpt", "gpt"},
		"google":    {"gemini", "google labs jules"},
		"moonshot":  {"kimi cli", "kimi code"},
		"alibaba":   {"qwen"},
		"zhipu":     {"glm"},
	}
	notWord = regexp.MustCompile(`[^a-z0-9@]+`)
)

// credited reports whether the trailers of any commit name a family as an author.
func credited(messages []string, family string) bool {
	words := func(text string) string { return " " + notWord.ReplaceAllString(strings.ToLower(text), " ") + " " }
	// The family's own name counts alone or as a no-reply address, not as a person's employer.
	names := append([]string{family, "noreply@" + family}, products[family]...)
	for _, message := range messages {
		for _, trailer := range credit.FindAllStringSubmatch(message, -1) {
			if slices.ContainsFunc(names, func(name string) bool { return strings.Contains(words(trailer[1]), words(name)) }) {
				return true
			}
		}
	}
	return false
}
