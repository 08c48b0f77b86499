package webhook

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"time"

	"harness/bot/internal/command"
	"harness/bot/internal/job"
	"harness/internal/forge"
	"harness/internal/trusted"
)

// payload is the little that is needed of any event. The rest is read from GitHub when the job runs.
type payload struct {
	Action       string
	Installation struct{ ID int64 }
	Repository   struct {
		ID            int64
		Name          string
		Owner         account
		DefaultBranch string `json:"default_branch"`
	}
	PullRequest struct {
		Number     int
		Head, Base struct{ SHA, Ref string }
		UpdatedAt  time.Time `json:"updated_at"`
	} `json:"pull_request"`
	Changes struct{ Base *struct{} }
	Issue   struct {
		Number      int
		PullRequest *struct{} `json:"pull_request"`
	}
	Comment struct {
		ID        int64
		InReplyTo int64 `json:"in_reply_to_id"`
		Body      string
		User      account
		CreatedAt time.Time `json:"created_at"`
	}
	CheckRun   commitEvent `json:"check_run"`
	CheckSuite commitEvent `json:"check_suite"`
	MergeGroup commitEvent `json:"merge_group"`

	Ref             string
	Forced, Deleted bool
	Commits         []struct{ Added, Modified, Removed []string }
}

type account struct{ Login, Type string }

type commitEvent struct {
	HeadSHA string `json:"head_sha"`
	HeadRef string `json:"head_ref"`
	BaseSHA string `json:"base_sha"`
}

// A signal is what an event means for a job.
type signal struct {
	subject  job.Subject
	note     job.Note
	debounce bool
}

var queueBranch = regexp.MustCompile(`/pr-([0-9]{1,9})-[0-9a-f]+$`)

// interpret reports false for an event that changes nothing.
func interpret(event string, p payload) (signal, bool) {
	s := signal{subject: job.Subject{Repo: forge.Repo{
		Installation: p.Installation.ID, ID: p.Repository.ID, Owner: p.Repository.Owner.Login, Name: p.Repository.Name,
	}}}
	ok := true
	switch event + "." + p.Action {
	case "pull_request.opened", "pull_request.synchronize", "pull_request.edited":
		pull := p.PullRequest
		s.subject.Kind, s.subject.Number = job.Pull, pull.Number
		s.note.Arrival = &job.Arrival{Head: pull.Head.SHA, BaseRef: pull.Base.Ref, At: pull.UpdatedAt}
		if p.Action == "opened" { // no comment can be older than the first head
			s.note.Arrival.At = pull.UpdatedAt.Add(-time.Second)
		}
		s.debounce = p.Action == "synchronize"
		ok = p.Action != "edited" || p.Changes.Base != nil
	case "pull_request.reopened", "pull_request.ready_for_review", "pull_request.converted_to_draft", "pull_request.closed":
		s.subject.Kind, s.subject.Number = job.Pull, p.PullRequest.Number
	case "issue_comment.created":
		s.subject.Kind, s.subject.Number = job.Pull, p.Issue.Number
		s.note.Comment = commandIn(p, 0)
		ok = s.note.Comment != nil && p.Issue.PullRequest != nil
	case "pull_request_review_comment.created":
		s.subject.Kind, s.subject.Number = job.Pull, p.PullRequest.Number
		s.note.Comment = commandIn(p, cmp.Or(p.Comment.InReplyTo, p.Comment.ID))
		ok = s.note.Comment != nil
	case "check_run.rerequested", "check_suite.rerequested":
		s.subject.Kind, s.subject.Commit, s.note.Again = job.Check, cmp.Or(p.CheckRun.HeadSHA, p.CheckSuite.HeadSHA), true
	case "merge_group.checks_requested":
		s.subject.Kind, s.subject.Commit = job.Check, p.MergeGroup.HeadSHA
		s.note.Group = &job.Group{Parent: p.MergeGroup.BaseSHA}
		if branch := queueBranch.FindStringSubmatch(p.MergeGroup.HeadRef); branch != nil {
			s.note.Group.Number, _ = strconv.Atoi(branch[1]) // nine digits at most
		}
	case "push.":
		// A rewritten base changes patches, and a new config changes verdicts, with no event on the pull requests.
		s.subject.Kind, s.note.Again = job.Repository, true
		if p.Ref != "refs/heads/"+p.Repository.DefaultBranch {
			s.note = job.Note{Rewritten: p.Ref}
		}
		ok = p.Forced && !p.Deleted || s.note.Again && touchesConfig(p)
	case "installation.created", "installation.unsuspend", "installation.new_permissions_accepted", "installation_repositories.added":
		s.subject.Kind, s.note.Again = job.Installation, true
	default:
		ok = false
	}
	return s, ok && named(s.subject)
}

// named reports whether the event gave all that identifies a job. One that lacks a part could only fail.
func named(s job.Subject) bool {
	switch {
	case s.Kind == job.Pull && s.Number <= 0, s.Kind == job.Check && s.Commit == "":
		return false
	case s.Kind != job.Installation && s.Repo.ID == 0:
		return false
	}
	return s.Repo.Installation != 0
}

// commandIn ignores every bot: the App's own echo, and others that would answer its replies.
func commandIn(p payload, thread int64) *job.Comment {
	c := p.Comment
	parsed, ok := command.Parse(c.Body)
	if !ok || c.User.Type == "Bot" {
		return nil
	}
	return &job.Comment{ID: c.ID, Thread: thread, Author: c.User.Login, At: c.CreatedAt, Command: parsed}
}

func touchesConfig(p payload) bool {
	for _, commit := range p.Commits {
		if slices.ContainsFunc(slices.Concat(commit.Added, commit.Modified, commit.Removed), trusted.IsConfig) {
			return true
		}
	}
	return false
}
