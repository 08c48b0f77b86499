package github

import (
	"fmt"
	"net/http"

	gh "github.com/google/go-github/v62/github"

	"harness/internal/forge"
)

// A handle reaches one repository. It is what a [Repo] and a [Tracker] share.
type handle struct {
	app         *App
	of          forge.Repo
	owner, name string // escaped for a path
	scope       scope  // of the calls that name no other
}

func (a *App) handle(r forge.Repo, s scope) handle {
	return handle{app: a, of: r, owner: segment(r.Owner), name: segment(r.Name), scope: s}
}

func (h *handle) transport(s scope, limit pacing) http.RoundTripper {
	return h.app.transport(grant{installation: h.of.Installation, repository: h.of.ID, scope: s}, limit)
}

func (h *handle) restWith(s scope) *gh.Client { return restClient(h.app.api, h.transport(s, paced)) }

func (h *handle) rest() *gh.Client { return h.restWith(h.scope) }

// path returns a route under the repository's own.
func (h *handle) path(format string, args ...any) string {
	return "repos/" + h.owner + "/" + h.name + "/" + fmt.Sprintf(format, args...)
}
