package github

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"harness/infra/github/internal/wire"
)

// A Site is the address of a GitHub in a browser, with no slash at its end.
type Site string

// ParseSite reads an address as a person would type it, or the URL of the site's API.
func ParseSite(address string) (Site, error) {
	address = strings.ToLower(strings.TrimSpace(address))
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(strings.TrimSuffix(strings.TrimRight(address, "/"), "/api/v3"))
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" || u.String() != u.Scheme+"://"+u.Host {
		return "", errors.New("GitHub's address must look like https://github.com or https://HOST, with no path")
	}
	if cloud := Site("https://" + strings.TrimPrefix(strings.TrimPrefix(u.Host, "www."), "api.")); cloud.inCloud() {
		return cloud, nil
	}
	return Site(u.String()), nil
}

// inCloud tells GitHub's own hosts from Enterprise Server.
func (s Site) inCloud() bool {
	return s == "https://github.com" || strings.HasSuffix(string(s), ".ghe.com")
}

// APIURL returns the root of the site's REST API.
func (s Site) APIURL() string {
	if s.inCloud() {
		return strings.Replace(string(s), "://", "://api.", 1)
	}
	return string(s) + "/api/v3"
}

// AppsURL returns the page of an organisation's Apps or, for "", of the signed-in person's.
func (s Site) AppsURL(organisation string) string {
	if organisation == "" {
		return string(s) + "/settings/apps"
	}
	return string(s) + "/organizations/" + segment(organisation) + "/settings/apps"
}

// A Manifest describes a private App with the permissions and events of [Needs].
type Manifest struct {
	Site         Site
	Organisation string // empty for the person who is signed in
	Name         string
	WebhookURL   string
	RedirectURL  string // where GitHub sends the browser, with a code and the state
}

// Form returns where a browser must post the manifest, and the value of its field "manifest".
func (m Manifest) Form(state string) (action, value string) {
	type hook struct {
		URL string `json:"url"`
	}
	body := struct {
		Name        string            `json:"name"`
		Description string            `json:"description"`
		URL         string            `json:"url"`
		Hook        hook              `json:"hook_attributes"`
		RedirectURL string            `json:"redirect_url"`
		Public      bool              `json:"public"`
		Permissions map[string]string `json:"default_permissions"`
		Events      []string          `json:"default_events"`
	}{
		Name: m.Name, Description: "An AI code review that a team can make a required check.",
		URL: string(m.Site) + "/" + m.Organisation, Hook: hook{m.WebhookURL}, RedirectURL: m.RedirectURL,
		Permissions: map[string]string{},
	}
	for _, n := range Needs(m.Organisation != "") {
		body.Permissions[n.Permission] = n.Level
		body.Events = append(body.Events, n.Events...)
	}
	data, _ := json.Marshal(body) // strings always marshal
	return m.Site.AppsURL(m.Organisation) + "/new?state=" + url.QueryEscape(state), string(data)
}

// Credentials are those of a new App. GitHub gives them once.
type Credentials struct {
	ID                        int64
	PrivateKey, WebhookSecret string
}

// Convert exchanges the code of a confirmed manifest, within an hour, for the App's credentials.
func (s Site) Convert(ctx context.Context, code string) (Credentials, error) {
	api, err := wire.New(s.APIURL(), nil)
	if err != nil {
		return Credentials{}, err
	}
	app, _, err := restClient(api, api).Apps.CompleteAppManifest(ctx, segment(code))
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // its URL holds the code, which is as good as the key
	}
	if err != nil {
		return Credentials{}, err
	}
	if app.GetID() == 0 || app.GetPEM() == "" {
		return Credentials{}, errors.New("GitHub's answer holds no App ID or no key")
	}
	return Credentials{app.GetID(), app.GetPEM(), app.GetWebhookSecret()}, nil
}
