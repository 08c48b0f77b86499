package ship

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"harness/bot/internal/command"
	"harness/bot/internal/job"
	"harness/bot/internal/workspace"
	"harness/internal/forge"
)

// maxTalk is how many questions and comments are kept.
const maxTalk = 60

var (
	quotedLine = regexp.MustCompile(`(?m)^\s*>.*$`)
	endsTalk   = regexp.MustCompile(`(?im)^[\s\p{P}]*(?:(?:ok|okay|that['’]?s|that is)[\s\p{P}]+)*enough[\s\p{P}]*$` +
		`|(?:^|[\s\p{P}]|可以|直接|请)(?:够了|开始设计)[了吧\s\p{P}]*$`)
)

// saysEnough reports whether a comment ends the questions. A quoted question names the word too.
func saysEnough(comment string) bool {
	return endsTalk.MatchString(quotedLine.ReplaceAllString(comment, ""))
}

// hear takes a comment that is no command. Only the author and people with write access steer,
// and the author only the plan: later words would become code that CI runs, with nobody's approval.
func (l *loop) hear(c job.Comment, role forge.Role) {
	asAuthor := l.Machine.planning() && strings.EqualFold(c.Author, l.Task.Author)
	if !l.Machine.active() || role < forge.Write && !asAuthor {
		return
	}
	l.talk(c.Author + ": " + c.Command.Text)
	if saysEnough(c.Command.Text) {
		l.apply(enough)
	} else {
		l.apply(answered)
	}
}

// hearEarlier takes what was said on the issue before the command that starts the work, on the terms of hear.
// Earlier commands were about earlier work.
func (l *loop) hearEarlier(ctx context.Context, start int64, m mode) error {
	posts, err := l.tracker.Conversation(ctx, l.Number)
	if err != nil {
		return err
	}
	posts = slices.DeleteFunc(posts, func(p forge.Post) bool { return p.ByBot || p.ID >= start })
	for _, p := range posts[max(0, len(posts)-maxTalk):] {
		role, err := workspace.RoleOf(ctx, l.tracker, p.Author)
		if err != nil {
			return err
		}
		asAuthor := m == feature && strings.EqualFold(p.Author, l.Task.Author)
		if said, isCommand := command.Read(p.Body); !isCommand && (role >= forge.Write || asAuthor) {
			l.talk(p.Author + ": " + said.Text)
		}
	}
	return nil
}

func (l *loop) talk(text string) {
	l.Task.Talk = append(l.Task.Talk[max(0, len(l.Task.Talk)-maxTalk+1):], l.Agents.Secrets.Text(text))
}
