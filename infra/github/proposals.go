package github

import (
	"context"

	gh "github.com/google/go-github/v62/github"
	"github.com/shurcooL/githubv4"

	"harness/internal/forge"
)

// CreatePull opens a pull request and returns its number. GitHub refuses if the
// branch has one open already, or has no commit that the base lacks.
func (r *Repo) CreatePull(ctx context.Context, p forge.Proposal) (int, error) {
	pull, _, err := r.restWith(scopePropose).PullRequests.Create(ctx, r.owner, r.name, &gh.NewPullRequest{
		Head: &p.Branch, Base: &p.Base, Title: &p.Title, Body: &p.Body, Draft: &p.Draft,
	})
	return pull.GetNumber(), err
}

// EditPull replaces a pull request's title and description.
func (r *Repo) EditPull(ctx context.Context, number int, title, body string) error {
	_, _, err := r.restWith(scopePropose).PullRequests.Edit(ctx, r.owner, r.name, number, &gh.PullRequest{Title: &title, Body: &body})
	return err
}

// MarkReady takes a pull request out of draft, if it is one. GitHub allows that
// only with the permission to write contents.
func (r *Repo) MarkReady(ctx context.Context, number int) error {
	pull, _, err := r.restWith(scopeMutate).PullRequests.Get(ctx, r.owner, r.name, number)
	if err != nil || !pull.GetDraft() {
		return err
	}
	var mutation struct {
		Payload struct{ PullRequest struct{ ID string } } `graphql:"markPullRequestReadyForReview(input: $input)"`
	}
	input := githubv4.MarkPullRequestReadyForReviewInput{PullRequestID: pull.GetNodeID()}
	return r.graphQL(scopeMutate, paced).Mutate(ctx, &mutation, input, nil)
}

// PullsFrom returns the newest 100 pull requests, in any state, from one of the
// repository's own branches, newest first.
func (r *Repo) PullsFrom(ctx context.Context, branch string) ([]forge.Pull, error) {
	found, _, err := r.restWith(scopePulls).PullRequests.List(ctx, r.owner, r.name, &gh.PullRequestListOptions{
		Head: r.of.Owner + ":" + branch, State: "all", Sort: "created", Direction: "desc",
		ListOptions: gh.ListOptions{PerPage: pageSize},
	})
	var pulls []forge.Pull
	for _, p := range found {
		// The filter also passes a fork that has the same owner.
		if pull := toPull(p); !pull.Fork && pull.HeadRef == branch {
			pulls = append(pulls, pull)
		}
	}
	return pulls, err
}
