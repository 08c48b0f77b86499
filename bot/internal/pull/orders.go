package pull

import (
	"context"
	"fmt"
	"slices"
	"time"

	"harness/bot/internal/command"
	"harness/bot/internal/job"
	"harness/internal/forge"
	"harness/internal/journal"
)

// maxStrangers is how many commands an hour are answered, on one pull request, for people without write access.
const maxStrangers = 10

// An order is a command on its way to a reply. Its effect is saved together with
// its Reply, so it is applied once however often a pass dies.
type order struct {
	job.Comment
	Run   *journal.Run `json:"run,omitempty"`   // set while it waits for a model
	Reply string       `json:"reply,omitempty"` // Markdown
	Sent  bool         `json:"sent,omitempty"`  // the reply may have arrived
}

// obey decides each new command and, if there was one, publishes at once: no
// command waits for a review.
func (p *pass) obey(ctx context.Context) error {
	var decided bool
	for i := 0; i < len(p.state.Orders); i++ {
		o := &p.state.Orders[i]
		if o.Reply != "" || o.Run != nil {
			continue
		}
		role, err := p.role(ctx, o.Author)
		if err != nil {
			return err
		}
		if role < forge.Write && !p.state.admitStranger(time.Now()) {
			p.state.answered(o.ID)
			i--
			continue
		}
		if err := p.github.React(ctx, o.ID, o.Thread != 0, "eyes"); err != nil { // a courtesy, never a reason to wait
			p.Log.Warn("no reaction", "error", err.Error())
		}
		if err := p.decide(ctx, o, role); err != nil {
			return err
		}
		p.Log.Info("command", "name", o.Command.Name, "by", o.Author, "comment", o.ID)
		decided = true
	}
	if !decided {
		return nil
	}
	if err := p.announce(ctx); err != nil {
		return err
	}
	if err := p.publish(ctx); err != nil { // the pass publishes again at its end
		p.Log.Warn("reply put off", "error", err.Error())
	}
	return nil
}

// role takes someone whom GitHub will not answer for as a stranger, or one comment could hold up every review.
func (p *pass) role(ctx context.Context, login string) (forge.Role, error) {
	role, err := p.github.Role(ctx, login)
	if permanent(err) {
		p.Log.Warn("role not readable", "login", login, "error", err.Error())
		return forge.NoAccess, nil
	}
	return role, err
}

func (s *state) admitStranger(now time.Time) bool {
	s.Strangers = slices.DeleteFunc(s.Strangers, func(t time.Time) bool { return now.Sub(t) > time.Hour })
	if len(s.Strangers) >= maxStrangers {
		return false
	}
	s.Strangers = append(s.Strangers, now)
	return true
}

// decide gathers the facts that a command turns on, and applies or refuses it.
func (p *pass) decide(ctx context.Context, o *order, role forge.Role) error {
	c := &o.Command
	if o.Thread != 0 && c.Finding == "" {
		own, err := p.github.InlineComments(ctx, p.Number)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(own, func(c forge.Comment) bool { return c.ID == o.Thread }); i >= 0 {
			c.Finding = findingIn(own[i].Body)
		}
	}
	if c.Name == command.Override && role == forge.Write {
		for _, team := range p.settings.Gate.OverrideTeams {
			member, err := p.github.InTeam(ctx, team, o.Author)
			if permanent(err) {
				p.Log.Warn("team not readable", "team", team, "error", err.Error())
			} else if err != nil {
				return err
			}
			if member {
				role = forge.Maintain
			}
		}
	}
	asked := request{o.Comment, role, p.pull, p.settings.Gate, p.say()}
	if reason := p.state.refusal(asked); reason != "" {
		o.Reply = p.say().F("**Refused.** %s", reason)
	} else if c.Name == command.Ask || c.Name == command.Dispute {
		o.Run = new(p.newRun(c.Name))
	} else {
		o.Reply = p.carryOut(asked)
	}
	return nil
}

func (p *pass) postReplies(ctx context.Context) error {
	for {
		i := slices.IndexFunc(p.state.Orders, func(o order) bool { return o.Reply != "" })
		if i < 0 {
			return nil
		}
		o := &p.state.Orders[i]
		if err := p.postReply(ctx, o); permanent(err) {
			p.Log.Warn("reply refused", "error", err.Error())
		} else if err != nil {
			return err
		}
		p.state.answered(o.ID)
	}
}

func (p *pass) postReply(ctx context.Context, o *order) error {
	marker := fmt.Sprintf("<!-- harness:reply %d -->\n", o.ID)
	if o.Sent {
		list := p.github.Comments
		if o.Thread != 0 {
			list = p.github.InlineComments
		}
		if own, err := list(ctx, p.Number); err != nil || marked(own, marker) != 0 {
			return err
		}
	}
	o.Sent = true
	if err := p.record.Save(ctx); err != nil {
		return err
	}
	if o.Thread != 0 {
		return p.github.Reply(ctx, p.Number, o.Thread, marker+o.Reply)
	}
	_, err := p.github.CreateComment(ctx, p.Number, marker+o.Reply)
	return err
}
