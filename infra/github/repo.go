package github

import (
	"context"
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v62/github"

	"harness/internal/forge"
)

// A Repo is one repository of an installation. Its tokens reach no other.
// It is safe for concurrent use.
type Repo struct {
	app         *App
	of          forge.Repo
	owner, name string // escaped for a path
}

// Repo returns a handle on a repository. It makes no request.
func (a *App) Repo(r forge.Repo) *Repo {
	return &Repo{app: a, of: r, owner: segment(r.Owner), name: segment(r.Name)}
}

func (r *Repo) transport(s scope, limit pacing) http.RoundTripper {
	return r.app.transport(grant{installation: r.of.Installation, repository: r.of.ID, scope: s}, limit)
}

func (r *Repo) restWith(s scope) *gh.Client { return restClient(r.app.api, r.transport(s, paced)) }

func (r *Repo) rest() *gh.Client { return r.restWith(scopeReview) }

// path returns a route under the repository's own.
func (r *Repo) path(format string, args ...any) string {
	return "repos/" + r.owner + "/" + r.name + "/" + fmt.Sprintf(format, args...)
}

// BranchTip returns the commit that a branch points at.
func (r *Repo) BranchTip(ctx context.Context, branch string) (string, error) {
	ref, _, err := r.rest().Git.GetRef(ctx, r.owner, r.name, "heads/"+branch)
	if err != nil {
		return "", err
	}
	return ref.GetObject().GetSHA(), nil
}

// Compare relates two commits. The head may be that of a pull request from a fork.
func (r *Repo) Compare(ctx context.Context, base, head string) (forge.Comparison, error) {
	// Without paging, GitHub lists up to 250 commits at once.
	found, _, err := r.rest().Repositories.CompareCommits(ctx, r.owner, r.name, base, head, nil)
	if err != nil {
		return forge.Comparison{}, err
	}
	comparison := forge.Comparison{MergeBase: found.GetMergeBaseCommit().GetSHA()}
	for _, commit := range found.Commits {
		comparison.Messages = append(comparison.Messages, commit.GetCommit().GetMessage())
	}
	return comparison, nil
}
