package ship

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"harness/bot/internal/branch"
	"harness/bot/internal/command"
	"harness/bot/internal/job"
	"harness/bot/internal/orders"
	"harness/internal/forge"
	"harness/internal/markdown"
	"harness/internal/store"
)

const (
	maxTalk      = 60     // questions and comments that are kept
	maxIssueText = 20_000 // bytes
)

var events = map[string]event{
	command.Clarify: orderClarify, command.Design: orderDesign, command.Ship: orderShip, command.Fix: orderFix,
	command.Goal: orderGoal, command.Continue: orderContinue, command.Stop: orderStop,
}

func (l *loop) clerk() orders.Clerk {
	return orders.Clerk{Book: &l.Orders, Record: l.record, Log: l.Log, Pulls: l.github, Issues: l.tracker}
}

// obey takes in commands and answers.
func (l *loop) obey(ctx context.Context, notes []job.Note) error {
	for _, note := range notes {
		var err error
		switch {
		case note.Again && l.Machine.Stage == "": // an automation
			if err = l.beginIssue(ctx); err == nil {
				l.apply(orderSmall)
			}
		case note.Comment != nil:
			err = l.receive(ctx, note)
		}
		if err != nil {
			return err
		}
	}
	_, err := l.clerk().Decide(ctx, func(o *orders.Order, role forge.Role) (err error) {
		if o.Command.Name == "" {
			l.hear(o.Comment, role)
			return nil
		}
		o.Reply, err = l.carryOut(ctx, o.Comment, role)
		return err
	})
	return cmp.Or(err, l.record.Save(ctx))
}

// receive passes a command on a feature's pull request to the loop of its issue.
func (l *loop) receive(ctx context.Context, note job.Note) error {
	if c := note.Comment; !c.OnIssue && !l.Task.OnIssue {
		pull, err := l.github.Pull(ctx, c.Number)
		if err != nil {
			return err
		}
		authored, err := branch.Of(ctx, l.Board.Store, l.Repo, pull)
		if err != nil {
			return err
		}
		if w := authored.Watcher; w != nil && strings.HasPrefix(pull.HeadRef, fmt.Sprintf("harness/%d-", w.Number)) && w.Number != l.Number {
			return l.Board.Signal(ctx, *w, note, 0)
		}
	}
	l.Orders.Enter(*note.Comment)
	return nil
}

var saysEnough = regexp.MustCompile(`(?im)^[\s\p{P}]*(?:(?:ok|okay|that'?s|that is)[\s\p{P}]+)*enough[\s\p{P}]*$|(?:^|[\s\p{P}])够了[\s\p{P}]*$|开始设计[吧\s\p{P}]*$`)

// hear takes a comment that is no command. Only the issue's author and people with write access steer.
func (l *loop) hear(c job.Comment, role forge.Role) {
	if !l.Machine.active() || role < forge.Write && !strings.EqualFold(c.Author, l.Task.Author) {
		return
	}
	l.talk(c.Author + ": " + c.Command.Text)
	if saysEnough.MatchString(c.Command.Text) {
		l.apply(enough)
	} else {
		l.apply(answered)
	}
}

func (l *loop) talk(text string) {
	l.Task.Talk = append(l.Task.Talk[max(0, len(l.Task.Talk)-maxTalk+1):], l.Agents.Secrets.Text(text))
}

// carryOut applies or refuses a command, and returns the reply.
func (l *loop) carryOut(ctx context.Context, c job.Comment, role forge.Role) (string, error) {
	say, name := l.Say(), c.Command.Name
	if reason := orders.Objection(c, role, say); reason != "" {
		return orders.Refused(reason, say), nil
	}
	switch name {
	case command.Help:
		return command.Table(say), nil
	case command.Status:
		return l.headline() + "\n\n" + l.nextStep(), nil
	case command.Triage:
		return say.F("**Applied.** The issue is being triaged."), l.Board.Signal(ctx, job.Subject{Kind: job.Triage, Repo: l.Repo, Number: l.Number}, job.Note{Again: true}, 0)
	}
	e := events[name]
	next, ok := l.Machine.next(e, l.Settings.HITLLevel)
	if !ok {
		return orders.Refused(say.F("`/harness %s` does not apply now.", name)+" "+l.nextStep(), say), nil
	}
	if starts := !l.Machine.active() || e == orderFix || e == orderGoal; starts {
		if reason, err := l.begin(ctx, c, next.Mode); err != nil || reason != "" {
			return orders.Refused(reason, say), err
		}
	} else if c.Command.Text != "" {
		l.talk(c.Author + ": " + c.Command.Text)
	}
	l.apply(e)
	if e == orderStop {
		return say.F("**Applied.** Stopped. `/harness continue` goes on."), nil
	}
	return say.F("**Applied.** The status comment on #%d follows the work.", l.Number), nil
}

// begin sets a new piece of work up, or says why it cannot be done.
func (l *loop) begin(ctx context.Context, c job.Comment, m mode) (string, error) {
	if c.OnIssue || l.Task.OnIssue {
		if l.Machine.Stage == closed {
			l.Line.Pull = 0
		}
		if l.Machine.Stage == "" || m == feature {
			if err := l.beginIssue(ctx); err != nil {
				return "", err
			}
		}
	} else if reason, err := l.beginPull(ctx, m); reason != "" || err != nil {
		return reason, err
	}
	l.Task.Instruction, l.Feedback, l.Proven, l.Line.Work = l.Agents.Secrets.Text(c.Command.Text), "", nil, nil
	l.Steps++
	return "", nil
}

func (l *loop) beginIssue(ctx context.Context) error {
	issue, err := l.tracker.Issue(ctx, l.Number)
	if err != nil {
		return err
	}
	l.Task = task{OnIssue: true, Title: issue.Title, Body: markdown.Clip(issue.Body, maxIssueText), Author: issue.Author}
	l.Documents, l.Rows = nil, nil
	if l.Line.Branch != "" {
		return nil
	}
	slug := slugOf(issue.Title, l.Number)
	owner, err := store.Update(ctx, l.Board.Store, fmt.Sprintf("slug/%d/%s", l.Repo.ID, slug), 0, func(owner *int) error {
		if *owner != 0 {
			return store.ErrUnchanged
		}
		*owner = l.Number
		return nil
	})
	if owner != l.Number {
		slug = fmt.Sprint(slug, "-", l.Number)
	}
	if err == nil {
		l.Line = line{Branch: fmt.Sprintf("harness/%d-%s", l.Number, slug), Records: "docs/development/" + slug}
	}
	return err
}

func (l *loop) beginPull(ctx context.Context, m mode) (string, error) {
	pull, err := l.github.Pull(ctx, l.Number)
	switch say := l.Say(); {
	case err != nil:
		return "", err
	case !pull.Open:
		return say.F("This pull request is closed."), nil
	case pull.Fork && m == goal:
		return say.F("The App cannot push to a fork. `/harness fix` gives suggestions instead."), nil
	case !pull.Fork && (pull.HeadRef == l.DefaultBranch || pull.HeadRef == branch.Memory):
		return say.F("The developing agent does not write to %s.", markdown.Code(pull.HeadRef)), nil
	}
	l.Task = task{Title: pull.Title, Body: markdown.Clip(pull.Body, maxIssueText), Author: pull.Author}
	l.Line = line{Branch: pull.HeadRef, Pull: l.Number, Fork: pull.Fork}
	return "", nil
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

func slugOf(title string, number int) string {
	const longest = 40
	slug := strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(title), "-"), "-")
	if len(slug) > longest {
		slug = strings.TrimRight(slug[:longest], "-")
	}
	return cmp.Or(slug, fmt.Sprint("issue-", number))
}
