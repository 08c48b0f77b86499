package ci

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"harness/agent"
	"harness/internal/cilog"
	"harness/internal/codetools"
	"harness/internal/history"
	"harness/internal/markdown"
	"harness/internal/prompt"
)

//go:embed prompts/diagnose.md
var diagnosePrompt string

// The causes.
const (
	Change         = "change"
	Flaky          = "flaky"
	Infrastructure = "infrastructure"
	Base           = "base"
)

const (
	maxEvidence = 6   // lines
	maxLine     = 300 // bytes
	maxProse    = 800 // bytes
	// patience is how many runs of a job in a row wait for a model, before the log's own lines are posted without one.
	patience = 3
)

// A Diagnosis is a model's account of a failure, once its evidence has been checked.
type Diagnosis struct {
	Cause    string   `json:"cause" enum:"change flaky infrastructure base"`
	Summary  string   `json:"summary"`
	Evidence []string `json:"evidence"`
	Fix      string   `json:"fix"`
}

// diagnose asks a model about each lead that has a log. serial tells a repeat that someone asked for from the first time.
func (e *examiner) diagnose(ctx context.Context, leads []lead, serial int64) ([]Failure, error) {
	var failures []Failure
	asked := 0
	for i, l := range leads {
		switch {
		case l.open == nil || l.Cause != "":
		case asked == maxDiagnoses:
			l.Trouble = e.Say().F("Only the first %d distinct failures are diagnosed.", maxDiagnoses)
		default:
			asked++
			err := e.ask(ctx, &l, fmt.Sprintf("%s-%d-%d", l.Source, i+1, serial%1e6))
			if errors.Is(err, agent.ErrBudget) || errors.Is(err, agent.ErrNoAnswer) && e.job.Failures >= patience {
				l.Trouble = e.Say().F("No diagnosis: %v.", err)
			} else if err != nil {
				return nil, err
			}
		}
		if l.Cause == "" { // the log's last errors are better than nothing
			for _, line := range l.excerpt.Lines[max(0, len(l.excerpt.Lines)-maxEvidence):] {
				l.Evidence = append(l.Evidence, numbered(line))
			}
		}
		failures = append(failures, l.Failure)
	}
	return failures, nil
}

func numbered(line cilog.Line) string {
	return fmt.Sprintf("%d: %s", line.Number, markdown.Clip(line.Text, maxLine))
}

func (e *examiner) ask(ctx context.Context, l *lead, key string) error {
	change, err := e.change(ctx)
	if err != nil {
		return err
	}
	run := e.NewRun(e.job.Number, "ci", key, e.head)
	session, _, err := e.Session(ctx, run, e.caps...)
	if err != nil {
		return err
	}
	models := session.Models("triage")
	view := codetools.View{Head: change.Head, Base: change.Base, Withheld: e.Settings.Withheld}
	task := agent.Task[Diagnosis]{
		Name: "diagnose", System: diagnosePrompt, Submit: "submit_diagnosis",
		Tools: slices.Concat(view.Tools(), []agent.Tool{l.logTool()}, session.Connectors("triage")),
		Check: func(ctx context.Context, d Diagnosis) (string, error) {
			if found, err := l.inLog(ctx, d.Evidence); err != nil || len(found) > 0 {
				return "", err
			}
			return "None of your evidence is in the log. Copy its lines exactly.", nil
		},
	}
	task.Prompt = l.brief(e.title, task.Room(models))
	task.Prompt += "\n# The change's patches\n\n" + prompt.Patches(change.Files, min(task.Room(models)/2, 10_000)) + prompt.Language(e.Settings.Language)
	answer, err := agent.Run(ctx, session, models, task)
	if err != nil {
		return err
	}
	d := answer.Value
	l.Diagnosis = Diagnosis{Cause: d.Cause, Summary: prompt.Tidy(d.Summary, maxProse), Fix: prompt.Tidy(d.Fix, maxProse)}
	if l.Evidence, err = l.inLog(ctx, d.Evidence); err != nil || e.job.Number == 0 {
		return err
	}
	return history.Update(ctx, e.Board.Store, e.job.Repo, e.job.Number, func(p *history.Pull) {
		const remembered = 20
		p.Charge(run.Name, session.Spent())
		if f := (history.Failure{Head: e.head, Job: l.Jobs[0].Name, Summary: l.Summary, Fix: l.Fix}); d.Cause == Change && !slices.Contains(p.Failures, f) {
			p.Failures = append(p.Failures[max(0, len(p.Failures)-remembered):], f)
		}
	})
}

func (l lead) brief(title string, room int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# The job\n\n%s\n", prompt.Quote(fmt.Sprintf("Workflow: %s\nJob: %s\nFailed step: %s\nChange: %s", l.Name, l.Jobs[0].Name, l.step, title)))
	if len(l.Jobs) > 1 {
		fmt.Fprintf(&b, "\n%d jobs fail with this same error.\n", len(l.Jobs))
	}
	known := l.Facts.sentences("en")
	if len(known) == 0 {
		known = []string{"Nothing: there is no run of the base, and no earlier attempt, to compare with."}
	}
	fmt.Fprintf(&b, "\n# Known facts\n\n%s\n\n# From the log of %d lines\n\n", strings.Join(known, "\n"), l.excerpt.Total)
	if !l.excerpt.Found {
		b.WriteString("No error was recognised, so this is only its end.\n\n")
	}
	return b.String() + markdown.Clip(l.excerpt.String(), max(2000, room)) + "\n"
}

// scan streams the log again, so that even a huge one is never held.
func (l lead) scan(ctx context.Context, visit func(cilog.Line) bool) error {
	log, err := l.open(ctx)
	if err != nil {
		return err
	}
	defer log.Close()
	return cilog.Scan(log, visit)
}

var lineNumber = regexp.MustCompile(`^\s*\d+[:|\t ]\s*`)

// inLog returns the log's own lines for the quotes that it holds.
func (l lead) inLog(ctx context.Context, quotes []string) ([]string, error) {
	const shortest = 4
	var wanted []string
	for quote := range strings.Lines(strings.Join(quotes, "\n")) {
		if quote = prompt.Squeeze(quote); len(quote) >= shortest && len(wanted) < maxEvidence {
			wanted = append(wanted, quote)
		}
	}
	var found []cilog.Line
	visit := func(line cilog.Line) bool {
		text, before := prompt.Squeeze(line.Text), len(wanted)
		wanted = slices.DeleteFunc(wanted, func(quote string) bool {
			bare := lineNumber.ReplaceAllString(quote, "")
			return strings.Contains(text, quote) || len(bare) >= shortest && strings.Contains(text, bare)
		})
		if len(wanted) < before {
			found = append(found, line)
		}
		return len(wanted) > 0
	}
	for _, line := range l.excerpt.Lines {
		visit(line)
	}
	var err error
	if len(wanted) > 0 {
		err = l.scan(ctx, visit)
	}
	slices.SortFunc(found, func(a, b cilog.Line) int { return a.Number - b.Number })
	var lines []string
	for _, line := range found {
		lines = append(lines, numbered(line))
	}
	return lines, err
}

type logArgs struct {
	Offset  int    `json:"offset,omitempty" jsonschema:"the first line, from 1"`
	Limit   int    `json:"limit,omitempty" jsonschema:"how many lines"`
	Pattern string `json:"pattern,omitempty" jsonschema:"show only the lines that match this RE2 expression"`
}

func (l lead) logTool() agent.Tool {
	const description = "Reads or searches the job's whole log. Shows at most 2,000 lines or 16,000 characters: page with offset and limit."
	return agent.NewTool("read_log", description, func(ctx context.Context, args logArgs, limit int) (string, error) {
		pattern, err := regexp.Compile(args.Pattern)
		if err != nil {
			return "", agent.Mistake(err.Error())
		}
		page, next := codetools.NewPage(limit, args.Limit), 0
		err = l.scan(ctx, func(line cilog.Line) bool {
			if line.Number >= args.Offset && pattern.MatchString(line.Text) && !page.Add(fmt.Sprintf("%d\t%s", line.Number, line.Text)) {
				next = line.Number
			}
			return next == 0
		})
		if next > 0 {
			return page.End("The log has %d lines. Go on with offset %d.", l.excerpt.Total, next), err
		}
		return page.String(), err
	})
}
