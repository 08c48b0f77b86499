package github

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"harness/internal/forge"
)

// A RequiredCheck is a check that must pass before a merge.
type RequiredCheck struct {
	Name    string
	App     int64 // the only App that may report it; 0 for any
	Ruleset bool  // false for classic branch protection
}

// Protection is what a branch requires.
type Protection struct {
	Checks      []RequiredCheck
	Unavailable bool // the account's plan has no rules for a private repository
}

// Protection reads a branch's active rulesets, the organisation's included, and its classic protection.
func (r *Repo) Protection(ctx context.Context, branch string) (Protection, error) {
	type rule struct {
		Parameters struct {
			Checks []struct {
				Context string
				App     int64 `json:"integration_id"`
			} `json:"required_status_checks"`
		}
	}
	rules, err := listAll[rule](ctx, r.rest(), r.path("rules/branches/%s", segment(branch)))
	switch {
	case errors.Is(err, forge.ErrRefused) && strings.Contains(err.Error(), "Upgrade to GitHub"):
		return Protection{Unavailable: true}, nil
	case err != nil && !errors.Is(err, forge.ErrNotFound): // an old Enterprise Server has no rulesets
		return Protection{}, err
	}
	checks, err := r.classicChecks(ctx, branch)
	for _, rule := range rules {
		for _, c := range rule.Parameters.Checks {
			checks = append(checks, RequiredCheck{Name: c.Context, App: c.App, Ruleset: true})
		}
	}
	return Protection{Checks: checks}, err
}

// classicChecks reads the branch itself, since the route for its protection needs the permission to administer.
func (r *Repo) classicChecks(ctx context.Context, branch string) ([]RequiredCheck, error) {
	var found struct {
		Protection struct {
			Required struct {
				Level    string `json:"enforcement_level"`
				Contexts []string
				Checks   []struct {
					Context string
					App     int64 `json:"app_id"`
				}
			} `json:"required_status_checks"`
		}
	}
	_, err := call(ctx, r.rest(), http.MethodGet, r.path("branches/%s", segment(branch)), nil, &found)
	required := found.Protection.Required
	if err != nil || required.Level == "off" {
		return nil, err
	}
	var checks []RequiredCheck
	for _, c := range required.Checks {
		checks = append(checks, RequiredCheck{Name: c.Context, App: max(c.App, 0)}) // -1 also means any
	}
	for _, name := range required.Contexts { // the older field, which names no App
		if !slices.ContainsFunc(checks, func(c RequiredCheck) bool { return c.Name == name }) {
			checks = append(checks, RequiredCheck{Name: name})
		}
	}
	return checks, nil
}
