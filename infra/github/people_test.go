package github

import (
	"testing"

	"harness/internal/forge"
)

func TestCustomRoles(t *testing.T) {
	for body, want := range map[string]forge.Role{
		`{"role_name":"owner","user":{"permissions":{"pull":true,"push":true,"maintain":true,"admin":true}}}`: forge.Admin,
		`{"role_name":"release","user":{"permissions":{"pull":true,"push":true,"maintain":true}}}`:            forge.Maintain,
		`{"role_name":"admin-lite","user":{"permissions":{"pull":true,"push":true}}}`:                         forge.Write,
		`{"role_name":"support","user":{"permissions":{"pull":true,"triage":true}}}`:                          forge.Read,
		`{"role_name":"contractor","permission":"write"}`:                                                     forge.Write,
		`{"role_name":"","permission":"none"}`:                                                                forge.NoAccess,
	} {
		s := newStub(t, 0)
		s.on("GET ~/collaborators/ann/permission", reply(200, body))
		if got := must(s.repo.Role(t.Context(), "ann")); got != want {
			t.Errorf("got role %d, want %d, from %s", got, want, body)
		}
	}
}

func TestOnlyActiveMembersAreInATeam(t *testing.T) {
	s := newStub(t, 0)
	s.on("GET /orgs/acme/teams/core/memberships/ann", reply(200, `{"state":"active"}`))
	s.on("GET /orgs/acme/teams/core/memberships/bob", reply(200, `{"state":"pending"}`))
	s.on("GET /orgs/acme/memberships/ann", reply(200, `{"state":"active"}`))
	tests := []struct {
		slug, login string
		want        bool
	}{{"core", "ann", true}, {"core", "bob", false}, {"core", "eve", false}, {"core", "ann#x", false}, {"..", "ann", false}}
	for _, test := range tests {
		if got := must(s.repo.InTeam(t.Context(), test.slug, test.login)); got != test.want {
			t.Errorf("%s in %s: %t", test.login, test.slug, got)
		}
	}
}

func TestRolesAndTeams(t *testing.T) {
	s, ctx := newScene(t, readme), t.Context()
	for role, want := range map[string]forge.Role{
		"read": forge.Read, "triage": forge.Read, "write": forge.Write, "maintain": forge.Maintain, "admin": forge.Admin,
	} {
		s.remote.SetRole("ann", role)
		wantEqual(t, must(s.repo.Role(ctx, "ann")), want)
	}
	wantEqual(t, must(s.repo.Role(ctx, "dependabot[bot]")), forge.NoAccess)
	s.remote.AddToTeam("core", "ann")
	wantEqual(t, must(s.repo.InTeam(ctx, "core", "ann")), true)
	wantEqual(t, must(s.repo.InTeam(ctx, "core", "bob")), false)
}

func TestAnUnknownUserHasNoAccess(t *testing.T) {
	s := newStub(t, 0)
	s.on("GET ~/collaborators/ghost/permission", reply(404, `{"message":"ghost is not a user"}`))
	wantEqual(t, must(s.repo.Role(t.Context(), "ghost")), forge.NoAccess)
}
