package github

import (
	"context"
	"net/http"

	gh "github.com/google/go-github/v62/github"

	"harness/infra/github/internal/wire"
	"harness/internal/forge"
)

var builtInRoles = map[string]forge.Role{
	"read": forge.Read, "triage": forge.Read, "write": forge.Write, "maintain": forge.Maintain, "admin": forge.Admin,
}

// Role returns what a person may do in the repository. An unknown login has no access.
func (h *handle) Role(ctx context.Context, login string) (forge.Role, error) {
	var level struct {
		RoleName   string `json:"role_name"`
		Permission string `json:"permission"` // reports maintain as write
		User       struct {
			Permissions struct{ Maintain, Admin, Push, Pull bool }
		} `json:"user"`
	}
	_, err := call(ctx, h.rest(), http.MethodGet, h.path("collaborators/%s/permission", segment(login)), nil, &level)
	if wire.Status(err) == http.StatusNotFound {
		return forge.NoAccess, nil
	}
	if err != nil {
		return forge.NoAccess, err
	}
	if role, ok := builtInRoles[level.RoleName]; ok {
		return role, nil
	}
	// A custom role has a name of its own, and the flags of the role that it extends.
	switch may := level.User.Permissions; {
	case may.Admin:
		return forge.Admin, nil
	case may.Maintain:
		return forge.Maintain, nil
	case may.Push:
		return forge.Write, nil
	case may.Pull:
		return forge.Read, nil
	}
	return builtInRoles[level.Permission], nil
}

// InTeam reports whether a person is an active member of one of the owner's
// teams. It needs the permission to read members.
func (r *Repo) InTeam(ctx context.Context, slug, login string) (bool, error) {
	membership, _, err := r.restWith(scopeMembers).Teams.GetTeamMembershipBySlug(ctx, r.owner, segment(slug), segment(login))
	if wire.Status(err) == http.StatusNotFound {
		return false, nil
	}
	return membership.GetState() == "active", err
}

func isBot(u *gh.User) bool { return u.GetType() == "Bot" }
