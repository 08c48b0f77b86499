package git

import (
	"context"
	"net/url"
	"strings"
	"unicode"
)

// Remote names the repository that pull requests go to: the remote upstream if
// there is one, as in a fork, else origin. A web URL's port is part of host.
func (c *Checkout) Remote(ctx context.Context) (host, owner, name string, ok bool) {
	for _, remote := range []string{"upstream", "origin"} {
		if address, err := c.line(ctx, "remote", "get-url", remote); err == nil {
			return parseRemote(address)
		}
	}
	return "", "", "", false
}

// Repositories returns OWNER/NAME for every address that a remote fetches from or pushes to.
func (c *Checkout) Repositories(ctx context.Context) ([]string, error) {
	listing, err := c.line(ctx, "remote", "--verbose")
	var names []string
	for line := range strings.Lines(listing) {
		_, rest, _ := strings.Cut(line, "\t")
		address, _, _ := strings.Cut(rest, " ")
		if _, owner, name, ok := parseRemote(address); ok {
			names = append(names, owner+"/"+name)
		}
	}
	return names, err
}

func parseRemote(address string) (host, owner, name string, ok bool) {
	host, path := splitAddress(address)
	owner, name, _ = strings.Cut(strings.TrimSuffix(strings.Trim(path, "/"), ".git"), "/")
	if !plain(host, ":") || !plain(owner, "") || !plain(name, "") {
		return "", "", "", false
	}
	if host = strings.ToLower(host); host == "ssh.github.com" { // SSH over port 443
		host = "github.com"
	}
	return host, owner, name, true
}

// splitAddress drops any credentials. A local path has no host.
func splitAddress(address string) (host, path string) {
	if !strings.Contains(address, "://") { // [user@]host:path, as scp has it
		host, path, _ = strings.Cut(address, ":")
		if strings.Contains(host, "/") || len(host) == 1 { // a folder, or a Windows drive
			return "", ""
		}
		return host[strings.LastIndex(host, "@")+1:], path
	}
	u, err := url.Parse(address)
	if err != nil {
		return "", ""
	}
	switch u.Scheme {
	case "https", "http":
		return u.Host, u.Path
	case "ssh", "git+ssh", "ssh+git", "git":
		return u.Hostname(), u.Path
	}
	return "", ""
}

// plain reports whether s is a name made of letters, digits, "-", "_", "." and extra.
func plain(s, extra string) bool {
	return strings.Trim(s, ".") != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_."+extra, r)
	})
}
