package git

import (
	"strings"
	"testing"
)

var addresses = map[string]string{
	"https://github.com/o/n":                 "github.com o n",
	"https://user:secret@GitHub.com/O/N.git": "github.com O N",
	"https://git.example.com:8443/o/n.git/":  "git.example.com:8443 o n",
	"ssh://git@git.example.com:2222/o/n.git": "git.example.com o n",
	"ssh://git@ssh.github.com:443/o/n.git":   "github.com o n",
	"git://github.com/o/.github":             "github.com o .github",
	"git@github.com:o/n.js.git":              "github.com o n.js",
	"work:/o/n":                              "work o n",
	"":                                       "",
	"o/n":                                    "",
	"./a:o/n":                                "",
	"C:/o/n":                                 "",
	"file:///o/n":                            "",
	"https://github.com/o":                   "",
	"https://github.com/../n":                "",
	"https://example.com/group/sub/n":        "",
	"https://github.com/o/n%0A":              "",
	"https://%":                              "",
}

func joined(host, owner, name string, ok bool) string {
	if !ok {
		return ""
	}
	return host + " " + owner + " " + name
}

func TestParseRemote(t *testing.T) {
	for address, want := range addresses {
		if got := joined(parseRemote(address)); got != want {
			t.Errorf("parseRemote(%q) = %q, want %q", address, got, want)
		}
	}
}

func FuzzParseRemote(f *testing.F) {
	for address := range addresses {
		f.Add(address)
	}
	f.Fuzz(func(t *testing.T, address string) {
		host, owner, name, ok := parseRemote(address)
		for _, part := range []string{host, owner, name} {
			if ok == (part == "") || part == ".." || strings.ContainsAny(part, "/\\@?#% \n\x00") {
				t.Errorf("parseRemote(%q) = %q, %q, %q, %v", address, host, owner, name, ok)
			}
		}
	})
}

func TestRemote(t *testing.T) {
	const origin = "start; git remote add origin git@example.com:me/n.git"
	for script, want := range map[string]string{
		"start": "",
		origin:  "example.com me n",
		origin + "; git remote add upstream https://example.com/team/n": "example.com team n",
	} {
		if got := joined(build(t, script).Remote(t.Context())); got != want {
			t.Errorf("after %q, Remote = %q, want %q", script, got, want)
		}
	}
}
