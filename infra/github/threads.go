package github

import (
	"context"
	"errors"

	"github.com/shurcooL/githubv4"

	"harness/internal/forge"
)

type threadsQuery struct {
	Repository struct {
		PullRequest struct {
			ReviewThreads struct {
				PageInfo struct {
					HasNextPage bool
					EndCursor   githubv4.String
				}
				Nodes []threadNode
			} `graphql:"reviewThreads(first: 100, after: $after)"`
		} `graphql:"pullRequest(number: $number)"`
	} `graphql:"repository(owner: $owner, name: $name)"`
}

type threadNode struct {
	ID         string
	IsResolved bool
	Comments   struct {
		Nodes []struct {
			Body            string
			ViewerDidAuthor bool
		}
	} `graphql:"comments(first: 1)"`
}

// Threads returns the review threads that the App opened.
func (r *Repo) Threads(ctx context.Context, number int) ([]forge.Thread, error) {
	client := r.graphQL(scopeReview, unpaced)
	var threads []forge.Thread
	var after *githubv4.String
	for {
		var query threadsQuery
		err := client.Query(ctx, &query, map[string]any{
			"owner":  githubv4.String(r.of.Owner),
			"name":   githubv4.String(r.of.Name),
			"number": githubv4.Int(number),
			"after":  after,
		})
		if err != nil {
			return nil, err
		}
		page := query.Repository.PullRequest.ReviewThreads
		for _, node := range page.Nodes {
			if first := node.Comments.Nodes; len(first) > 0 && first[0].ViewerDidAuthor {
				threads = append(threads, forge.Thread{ID: node.ID, Body: first[0].Body, Resolved: node.IsResolved})
			}
		}
		if !page.PageInfo.HasNextPage {
			return threads, nil
		}
		if after != nil && *after == page.PageInfo.EndCursor {
			return nil, errors.New("GitHub sent the same page of review threads twice")
		}
		after = &page.PageInfo.EndCursor
	}
}

// SetResolved resolves a thread or reopens it. GitHub allows that only with the
// permission to write contents.
func (r *Repo) SetResolved(ctx context.Context, id string, resolved bool) error {
	type payload struct{ Thread struct{ ID string } }
	client := r.graphQL(scopeMutate, paced)
	if resolved {
		var mutation struct {
			Payload payload `graphql:"resolveReviewThread(input: $input)"`
		}
		return client.Mutate(ctx, &mutation, githubv4.ResolveReviewThreadInput{ThreadID: id}, nil)
	}
	var mutation struct {
		Payload payload `graphql:"unresolveReviewThread(input: $input)"`
	}
	return client.Mutate(ctx, &mutation, githubv4.UnresolveReviewThreadInput{ThreadID: id}, nil)
}

func (r *Repo) graphQL(s scope, limit pacing) *githubv4.Client {
	return githubv4.NewEnterpriseClient(r.app.api.GraphQL.String(), r.app.api.Client(r.transport(s, limit)))
}
