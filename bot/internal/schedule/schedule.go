// Package schedule runs a repository's automations: each a skill on a cron. What
// they find goes to one inbox issue, and a run that finds nothing posts nothing.
//
// Keys:
//
//	schedule/REPO  when each automation last ran, and what it has reported
package schedule

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"harness/bot/internal/job"
	"harness/bot/internal/post"
	"harness/bot/internal/workspace"
	"harness/internal/config"
	"harness/internal/forge"
	"harness/internal/markdown"
)

const (
	// shortestGap is the least time between two runs of an automation, whatever its cron says.
	shortestGap = 10 * time.Minute
	// lookAgain is the longest that a repository with automations goes without its config being read.
	lookAgain = 6 * time.Hour
	// remembered is how many of an automation's items it is told of again.
	remembered = 100
)

// GitHub is what the workflow needs of a repository.
type GitHub interface {
	workspace.Source
	MergedSince(ctx context.Context, t time.Time) ([]forge.Pull, error)
	ReviewedByPerson(ctx context.Context, number int) (bool, error)
}

// Tracker is what the workflow needs of a repository's issues.
type Tracker interface {
	post.Conversation
	post.Issues
	Issues(ctx context.Context, since time.Time, page int) (issues []forge.Issue, more bool, err error)
}

// A Workflow runs automations. Its job's lease makes each run happen once, however many workers there are.
type Workflow struct {
	*workspace.Env
	GitHub  func(forge.Repo) GitHub
	Tracker func(forge.Repo) Tracker
}

type state struct {
	Automations map[string]*progress `json:"automations"` // by name
}

type progress struct {
	Last     time.Time `json:"last"`               // its last run, or when it was first seen
	Reported []string  `json:"reported,omitempty"` // titles
	Unposted *outcome  `json:"unposted,omitempty"`
}

// An outcome is what one run found.
type outcome struct {
	Items   []item      `json:"items"`
	Fix     int         `json:"fix,omitempty"` // the issue that was opened for an item
	Comment post.Sticky `json:"comment"`
}

type runner struct {
	*workspace.Workspace
	*job.Job
	github  GitHub
	tracker Tracker
	record  *job.Record[state]
}

// Run runs the automations that are due, and returns when the next one is.
func (w *Workflow) Run(ctx context.Context, j *job.Job) (time.Time, error) {
	r := &runner{Job: j, github: w.GitHub(j.Repo), tracker: w.Tracker(j.Repo)}
	var err error
	if r.record, err = job.Claim[state](ctx, j, j.Key()); err != nil {
		return time.Time{}, err
	}
	if r.Workspace, err = w.Loaded(ctx, j.Repo, r.github); forge.Permanent(err) { // an empty repository has no branch
		return time.Time{}, nil
	} else if err != nil {
		return time.Time{}, err
	}
	s, automations := r.record.Value, r.Settings.Automations
	if s.Automations == nil {
		s.Automations = map[string]*progress{}
	}
	maps.DeleteFunc(s.Automations, func(name string, _ *progress) bool {
		return !slices.ContainsFunc(automations, func(a config.Automation) bool { return a.Name == name })
	})
	var again time.Time
	if len(automations) > 0 {
		again = time.Now().Add(lookAgain)
	}
	for _, a := range automations {
		if s.Automations[a.Name] == nil {
			s.Automations[a.Name] = &progress{Last: time.Now()}
		}
		p := s.Automations[a.Name]
		if err := r.attend(ctx, a, p); err != nil {
			return time.Time{}, fmt.Errorf("automation %s: %w", a.Name, err)
		}
		if next := due(a, p.Last); !next.IsZero() && next.Before(again) {
			again = next
		}
	}
	return again, r.record.Save(ctx)
}

// due is when an automation next runs, or zero for never. Several times that were missed make one run.
func due(a config.Automation, last time.Time) time.Time {
	next := a.Next(last)
	if soonest := last.Add(shortestGap); !next.IsZero() && next.Before(soonest) {
		return soonest
	}
	return next
}

func (r *runner) attend(ctx context.Context, a config.Automation, p *progress) error {
	if next := due(a, p.Last); p.Unposted == nil && !next.IsZero() && !time.Now().Before(next) {
		start := time.Now()
		items, err := r.look(ctx, a, p, strconv.FormatInt(next.Unix(), 36))
		if err != nil {
			return err
		}
		if p.Last = start; len(items) > 0 {
			p.Unposted = &outcome{Items: items}
		}
		for _, it := range items {
			p.Reported = append(p.Reported[max(0, len(p.Reported)-remembered+1):], it.Title)
		}
		if err := r.record.Save(ctx); err != nil {
			return err
		}
	}
	if p.Unposted == nil {
		return nil
	}
	if err := r.deliver(ctx, a, p); forge.Permanent(err) {
		r.Log.Warn("automation's result refused", "name", a.Name, "error", err.Error())
	} else if err != nil {
		return err
	}
	p.Unposted = nil
	return r.record.Save(ctx)
}

// deliver posts a run's items and, where the config allows, starts the ship loop on one of them.
func (r *runner) deliver(ctx context.Context, a config.Automation, p *progress) (err error) {
	say, o, run := r.Say(), p.Unposted, workspace.Digest([]any{a.Name, p.Last.Unix()})
	fixable := slices.IndexFunc(o.Items, func(it item) bool { return it.Fixable })
	if a.Ship && fixable >= 0 {
		it := o.Items[fixable]
		body := post.Marker("item "+run) + markdown.Inline(it.Detail) + "\n\n<sub>" + say.F("From the automation %s.", markdown.Code(a.Name)) + "</sub>"
		if o.Fix, _, err = post.Issue(ctx, r.tracker, r.record, markdown.Inline(it.Title), body); err != nil {
			return err
		}
		if err := r.Board.Signal(ctx, job.Subject{Kind: job.Ship, Repo: r.Repo, Number: o.Fix}, job.Note{Again: true}, 0); err != nil {
			return err
		}
	}
	inbox, _, err := post.Issue(ctx, r.tracker, r.record, say.F("harness inbox"),
		post.Marker("inbox")+say.F("What the automations in `.harness/config.yml` find arrives here. Close this issue to start a fresh one."))
	if err != nil {
		return err
	}
	text := post.Marker("automation "+run) + "### " + markdown.Inline(a.Name) + "\n"
	for i, it := range o.Items {
		text += "\n- **" + markdown.Inline(it.Title) + "** " + markdown.Inline(it.Detail)
		if i == fixable && o.Fix != 0 {
			text += " " + say.F("A fix is being drafted in #%d.", o.Fix)
		}
	}
	return o.Comment.Set(ctx, r.tracker, r.record, inbox, text)
}
