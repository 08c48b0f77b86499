package github

import "testing"

var apiOfAddress = map[string]string{
	"github.com":                         "https://api.github.com",
	"HTTP://www.GitHub.com/":             "https://api.github.com",
	"https://api.github.com":             "https://api.github.com",
	"acme.ghe.com":                       "https://api.acme.ghe.com",
	"https://api.acme.ghe.com/":          "https://api.acme.ghe.com",
	"api.example.com":                    "https://api.example.com/api/v3",
	"http://git.example.com:81/api/v3/":  "http://git.example.com:81/api/v3",
	"":                                   "",
	"https://github.com/acme":            "",
	"https://me:hunter2@git.example.com": "",
	"https://git.example.com?a":          "",
	"javascript://git.example.com":       "",
}

func TestParseSite(t *testing.T) {
	for address, want := range apiOfAddress {
		if site, err := ParseSite(" " + address + "\n"); (err != nil) != (want == "") || err == nil && site.APIURL() != want {
			t.Errorf("ParseSite(%q) = %q, %v; want the API %q", address, site, err, want)
		}
	}
}

func FuzzParseSite(f *testing.F) {
	for address := range apiOfAddress {
		f.Add(address)
	}
	f.Fuzz(func(t *testing.T, address string) {
		site, err := ParseSite(address)
		if err != nil {
			return
		}
		if again, err := ParseSite(site.APIURL()); again != site {
			t.Errorf("the API of %q belongs to %q, %v", site, again, err)
		}
	})
}
