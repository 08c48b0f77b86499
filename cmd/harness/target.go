package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"harness/infra/git"
	"harness/infra/github"
	"harness/internal/config"
)

// A target is a repository or a pull request, as a person names it.
type target struct {
	host        string // of a URL or a remote
	owner, name string // empty for the checkout's own repository
	number      int    // zero for the whole repository
}

var (
	numberForm = regexp.MustCompile(`^#?([1-9][0-9]{0,8})$`)
	repoForm   = regexp.MustCompile(`^(?:https?://(?:[^/]*@)?([^/]+)/)?([\w.-]+)/([\w.-]+?)(?:\.git)?/?(?:(?:#|/pull/)([1-9][0-9]{0,8})(?:[/?#].*)?)?$`)
)

func parseTarget(text string) (target, error) {
	text = strings.TrimSpace(text)
	if m := numberForm.FindStringSubmatch(text); m != nil {
		number, err := strconv.Atoi(m[1])
		return target{number: number}, err
	}
	m := repoForm.FindStringSubmatch(text)
	if m == nil {
		return target{}, fmt.Errorf("%q names no pull request: write 482, OWNER/REPO#482 or its URL", text)
	}
	number, _ := strconv.Atoi(m[4]) // absent, or nine digits at most
	return target{strings.ToLower(m[1]), m[2], m[3], number}, nil
}

func parseRepo(text string) (target, error) {
	t, err := parseTarget(text)
	if err != nil || t.number != 0 {
		return target{}, fmt.Errorf("%q names no repository: write OWNER/REPO or its URL", text)
	}
	return t, nil
}

// resolveTarget takes the repository from the checkout's remote if the text names none.
func resolveTarget(ctx context.Context, text string) (target, error) {
	t, err := parseTarget(text)
	if err != nil || t.owner != "" {
		return t, err
	}
	if checkout, err := git.Open(ctx, "."); err == nil {
		defer checkout.Close()
		if host, owner, name, ok := checkout.Remote(ctx); ok {
			return target{host, owner, name, t.number}, nil
		}
	}
	return t, fmt.Errorf("this folder has no GitHub remote, so name the repository: OWNER/REPO#%d", t.number)
}

func (t target) repo() string { return t.owner + "/" + t.name }

func (t target) String() string {
	if t.number == 0 {
		return t.repo()
	}
	return fmt.Sprint(t.repo(), "#", t.number)
}

// checkHost refuses to ask github.com, with another host's token, about that host's repository.
// A name with no dot, or one such as github.com-work, is taken for an alias in the SSH config.
func (t target) checkHost(apiURL string) error {
	if apiURL != "https://api.github.com" || !strings.Contains(t.host, ".") || strings.Contains(t.host, "github.com") {
		return nil
	}
	return fmt.Errorf("%s is on %s: set HARNESS_GITHUB_API_URL to that host's API, such as https://%[2]s/api/v3; for github.com, write %[3]s",
		t.repo(), t.host, t)
}

// openUser returns a client that reads the target's GitHub with the person's token.
func openUser(t target) (*github.User, error) {
	apiURL := config.APIURL(os.Getenv)
	if err := t.checkHost(apiURL); err != nil {
		return nil, err
	}
	token := cmp.Or(os.Getenv("GH_TOKEN"), os.Getenv("GITHUB_TOKEN"))
	if token == "" {
		return nil, errors.New("set GH_TOKEN or GITHUB_TOKEN to a token that can read the repository, such as `gh auth token` prints")
	}
	return github.NewUser(apiURL, token, nil)
}
