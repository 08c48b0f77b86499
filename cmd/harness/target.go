package main

import (
	"context"
	"fmt"
	"regexp"
	"strconv"

	"harness/infra/git"
)

// A target is a repository or a pull request, as a person names it.
type target struct {
	owner, name string // empty for the checkout's own repository
	number      int    // zero for the whole repository
}

var (
	numberForm = regexp.MustCompile(`^#?([1-9][0-9]{0,8})$`)
	repoForm   = regexp.MustCompile(`^(?:https?://[^/]+/)?([\w.-]+)/([\w.-]+)(?:(?:#|/pull/)([1-9][0-9]{0,8})(?:[/?#].*)?)?$`)
)

func parseTarget(text string) (target, error) {
	if m := numberForm.FindStringSubmatch(text); m != nil {
		number, err := strconv.Atoi(m[1])
		return target{number: number}, err
	}
	m := repoForm.FindStringSubmatch(text)
	if m == nil {
		return target{}, fmt.Errorf("%q names no pull request: write 482, OWNER/REPO#482 or its URL", text)
	}
	number, _ := strconv.Atoi(m[3]) // absent, or nine digits at most
	return target{m[1], m[2], number}, nil
}

// resolveTarget takes the repository from the checkout's remote if the text names none.
func resolveTarget(ctx context.Context, text string) (target, error) {
	t, err := parseTarget(text)
	if err != nil || t.owner != "" {
		return t, err
	}
	if checkout, err := git.Open(ctx, "."); err == nil {
		defer checkout.Close()
		if _, owner, name, ok := checkout.Remote(ctx); ok {
			return target{owner, name, t.number}, nil
		}
	}
	return t, fmt.Errorf("this folder has no GitHub remote, so name the repository: OWNER/REPO#%d", t.number)
}

func (t target) repo() string { return t.owner + "/" + t.name }
