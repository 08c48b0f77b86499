package github

import (
	"context"
	"net/http"

	gh "github.com/google/go-github/v62/github"

	"harness/internal/forge"
)

// CreateComment comments on a pull request and returns the comment's ID.
func (r *Repo) CreateComment(ctx context.Context, number int, body string) (int64, error) {
	comment, _, err := r.rest().Issues.CreateComment(ctx, r.owner, r.name, number, &gh.IssueComment{Body: &body})
	return comment.GetID(), err
}

// EditComment replaces a comment's text.
func (r *Repo) EditComment(ctx context.Context, id int64, body string) error {
	_, _, err := r.rest().Issues.EditComment(ctx, r.owner, r.name, id, &gh.IssueComment{Body: &body})
	return err
}

// Comments returns the App's own comments on a pull request, oldest first.
func (r *Repo) Comments(ctx context.Context, number int) ([]forge.Comment, error) {
	type comment struct {
		gh.IssueComment
		App *gh.App `json:"performed_via_github_app"`
	}
	return collect(func(page gh.ListOptions) (comments []comment, resp *gh.Response, err error) {
		path := r.path("issues/%d/comments?per_page=%d&page=%d", number, page.PerPage, page.Page)
		resp, err = call(ctx, r.rest(), http.MethodGet, path, nil, &comments)
		return comments, resp, err
	}, func(c comment) (forge.Comment, bool) {
		// A person who acts through the App carries its ID too.
		own := c.App.GetID() == r.app.id && isBot(c.GetUser())
		return forge.Comment{ID: c.GetID(), Body: c.GetBody()}, own
	})
}

// CreateReview posts inline comments at once. GitHub refuses them all if one
// lies outside the pull request's [Repo.Hunks].
func (r *Repo) CreateReview(ctx context.Context, number int, review forge.Review) error {
	request := &gh.PullRequestReviewRequest{CommitID: &review.Head, Body: &review.Body, Event: new("COMMENT")}
	for _, c := range review.Comments {
		side := "RIGHT"
		if c.Removed {
			side = "LEFT"
		}
		draft := &gh.DraftReviewComment{Path: &c.Path, Body: &c.Body, Side: &side, Line: &c.Last}
		if 0 < c.First && c.First < c.Last { // GitHub refuses a range of one line
			draft.StartSide, draft.StartLine = &side, &c.First
		}
		request.Comments = append(request.Comments, draft)
	}
	_, _, err := r.rest().PullRequests.CreateReview(ctx, r.owner, r.name, number, request)
	return err
}

// InlineComments returns the App's own review comments and replies, oldest first.
func (r *Repo) InlineComments(ctx context.Context, number int) ([]forge.Comment, error) {
	login, err := r.app.botLogin(ctx) // these comments do not name the App that wrote them
	if err != nil {
		return nil, err
	}
	return collect(r.inlinePages(ctx, number), func(c *gh.PullRequestComment) (forge.Comment, bool) {
		return forge.Comment{ID: c.GetID(), Body: c.GetBody()}, c.GetUser().GetLogin() == login
	})
}

// Remarks returns the review comments with which people opened threads, oldest first.
func (r *Repo) Remarks(ctx context.Context, number int) ([]forge.Remark, error) {
	return collect(r.inlinePages(ctx, number), func(c *gh.PullRequestComment) (forge.Remark, bool) {
		return forge.Remark{
			ID: c.GetID(), Author: c.GetUser().GetLogin(), Body: c.GetBody(), Path: c.GetPath(), Hunk: c.GetDiffHunk(),
			Outdated: c.Line == nil && c.GetSubjectType() != "file", // one on a whole file never had a line
		}, c.InReplyTo == nil && !isBot(c.GetUser())
	})
}

func (r *Repo) inlinePages(ctx context.Context, number int) func(gh.ListOptions) ([]*gh.PullRequestComment, *gh.Response, error) {
	return func(page gh.ListOptions) ([]*gh.PullRequestComment, *gh.Response, error) {
		options := &gh.PullRequestListCommentsOptions{Sort: "created", Direction: "asc", ListOptions: page}
		return r.rest().PullRequests.ListComments(ctx, r.owner, r.name, number, options)
	}
}

// Reply adds to a review thread, given its first comment.
func (r *Repo) Reply(ctx context.Context, number int, topCommentID int64, body string) error {
	path := r.path("pulls/%d/comments/%d/replies", number, topCommentID)
	_, err := call(ctx, r.rest(), http.MethodPost, path, &gh.PullRequestComment{Body: &body}, nil)
	return err
}

// React adds a reaction, such as "eyes", to a comment or to an inline comment.
func (r *Repo) React(ctx context.Context, commentID int64, inline bool, content string) error {
	reactions := r.rest().Reactions
	create := reactions.CreateIssueCommentReaction
	if inline {
		create = reactions.CreatePullRequestCommentReaction
	}
	_, _, err := create(ctx, r.owner, r.name, commentID, content)
	return err
}
