// Package pull is the workflow of one pull request: it obeys commands, has the
// current head reviewed, and posts the result. Each run starts from what GitHub
// says now, so it does not matter which event woke it, or how many.
//
// Keys:
//
//	pull/REPO/NUMBER      the ledger, overrides, commands, and what has been posted
//	standing/REPO/NUMBER  what package check publishes
//	config/REPO           the repository's last valid config
package pull

import (
	"context"
	"errors"
	"time"

	"harness/agent"
	"harness/bot/internal/check"
	"harness/bot/internal/job"
	"harness/internal/config"
	"harness/internal/forge"
	"harness/internal/lang"
	"harness/repo"
)

// reportAfter is the failure in a row at which a job says so on the pull request.
const reportAfter = 3

// GitHub is what the workflow needs of a repository.
type GitHub interface {
	source
	people
	poster
}

type source interface {
	Pull(ctx context.Context, number int) (forge.Pull, error)
	BranchTip(ctx context.Context, branch string) (string, error)
	Compare(ctx context.Context, base, head string) (forge.Comparison, error)
	Snapshot(ctx context.Context, commit string) (*repo.Snapshot, error)
	Issue(ctx context.Context, number int) (forge.Issue, error)
}

type people interface {
	Role(ctx context.Context, login string) (forge.Role, error)
	InTeam(ctx context.Context, slug, login string) (bool, error)
}

type poster interface {
	Comments(ctx context.Context, number int) ([]forge.Comment, error)
	CreateComment(ctx context.Context, number int, body string) (int64, error)
	EditComment(ctx context.Context, id int64, body string) error
	Hunks(ctx context.Context, number int) (map[string][]forge.Hunk, error)
	InlineComments(ctx context.Context, number int) ([]forge.Comment, error)
	CreateReview(ctx context.Context, number int, review forge.Review) error
	Reply(ctx context.Context, number int, topCommentID int64, body string) error
	React(ctx context.Context, commentID int64, inline bool, content string) error
	Threads(ctx context.Context, number int) ([]forge.Thread, error)
	SetResolved(ctx context.Context, threadID string, resolved bool) error
}

// A Workflow gates pull requests.
type Workflow struct {
	Board    job.Board
	GitHub   func(forge.Repo) GitHub
	Operator config.Operator
	Agents   agent.Options // each run adds its own journal and budget
}

// A pass is one run of the workflow.
type pass struct {
	*Workflow
	*job.Job
	github GitHub

	record   *job.Record[state]
	state    *state
	standing *job.Record[check.Standing]

	pull      forge.Pull
	settings  settings
	snapshots map[string]*repo.Snapshot
}

// errMoved means that the pull request changed under a pass, which has to start again.
var errMoved = errors.New("the pull request moved on")

// Run makes the pull request's verdict and comments right.
func (w *Workflow) Run(ctx context.Context, j *job.Job) (time.Time, error) {
	p := &pass{Workflow: w, Job: j, github: w.GitHub(j.Repo), snapshots: map[string]*repo.Snapshot{}}
	var err error
	if p.record, err = job.Claim[state](ctx, j, j.Key()); err != nil {
		return time.Time{}, err
	}
	if p.standing, err = job.Claim[check.Standing](ctx, j, check.StandingKey(j.Repo, j.Number)); err != nil {
		return time.Time{}, err
	}
	p.state = p.record.Value

	err = p.run(ctx)
	_, limited := errors.AsType[*forge.RateLimited](err)
	switch {
	case err == nil:
		return p.state.retryAt(p.pull), nil
	case errors.Is(err, errMoved):
		return time.Now().Add(w.Operator.Timing.Debounce), p.record.Save(ctx)
	case j.Failures+1 >= reportAfter && !limited && ctx.Err() == nil && !errors.Is(err, job.ErrFenced):
		err = errors.Join(err, p.reportFailure(ctx, err.Error()))
	}
	return time.Time{}, err
}

func (p *pass) run(ctx context.Context) error {
	if err := p.lastSettings(ctx); err != nil {
		return err
	}
	if err := p.refresh(ctx); err != nil {
		return err
	}
	switch {
	case p.Failures == 0:
		p.state.Failure = ""
	case p.Failures >= reportAfter && p.state.Failure == "": // the earlier runs died before they could say so
		p.state.Failure = p.say().F("the worker stopped")
	}
	// Before anything slow, the check learns of a new head or base.
	if err := p.announce(ctx); err != nil {
		return err
	}
	// An override needs no config, so commands go ahead on the last valid one.
	tip, settingsErr := p.loadSettings(ctx)
	if err := p.obey(ctx); err != nil {
		return err
	}
	if settingsErr != nil {
		return settingsErr
	}
	if err := p.reviewIfDue(ctx, tip); err != nil {
		return err
	}
	if err := p.publish(ctx); err != nil {
		return err
	}
	return p.consult(ctx, tip)
}

func (p *pass) say() lang.Language { return lang.Language(p.settings.Language) }

// refresh takes in the job's notes and reads the pull request, in that order, so that no note is newer.
func (p *pass) refresh(ctx context.Context) error {
	notes, err := p.Notes(ctx)
	if err != nil {
		return err
	}
	for _, note := range notes {
		p.state.take(note)
	}
	pull, err := p.github.Pull(ctx, p.Number)
	if err != nil {
		return err
	}
	was := p.pull
	p.pull = pull
	p.state.see(pull)
	if was.Head != "" && (was.Head != pull.Head || was.BaseRef != pull.BaseRef || was.Open != pull.Open) {
		// The old verdict must not stand for the new code while the next pass waits its turn.
		return errors.Join(errMoved, p.announce(ctx))
	}
	return nil
}

// reportFailure ends the check as action_required, unless this head has a verdict.
func (p *pass) reportFailure(ctx context.Context, cause string) error {
	if p.pull.Head == "" { // GitHub would not even show the pull request: go by the last event
		p.pull = forge.Pull{Number: p.Number, Open: true, Head: p.state.Arrival.Head, BaseRef: p.state.Arrival.BaseRef}
	}
	if p.pull.Head == "" || p.state.Reviewed.covers(p.pull) {
		return nil
	}
	p.state.Failure = p.Agents.Secrets.Text(cause)
	if err := p.announce(ctx); err != nil {
		return err
	}
	return p.postSummary(ctx)
}
