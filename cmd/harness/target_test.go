package main

import (
	"fmt"
	"testing"
)

var targets = map[string]target{
	"482": {number: 482}, "\t#482\r\n": {number: 482},
	"acme/shop": {"", "acme", "shop", 0}, "acme/shop.js#7": {"", "acme", "shop.js", 7},
	"https://github.com/acme/shop/":                   {"github.com", "acme", "shop", 0},
	"https://dev@github.com/acme/shop.git":            {"github.com", "acme", "shop", 0},
	"https://Git.Example/acme/shop/pull/7/files#r123": {"git.example", "acme", "shop", 7},

	"": {}, "0": {}, "shop": {}, "acme/shop#0": {}, "acme/shop#12345678901": {}, "https://github.com/acme/shop/issues/7": {},
}

func TestParseTarget(t *testing.T) {
	for text, want := range targets {
		if got, err := parseTarget(text); got != want || (err != nil) != (want == target{}) {
			t.Errorf("parseTarget(%q) = %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func FuzzParseTarget(f *testing.F) {
	for text := range targets {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := parseTarget(text)
		if err != nil || got.owner == "" {
			return
		}
		got.host, got.number = "", 7
		if again, err := parseTarget(fmt.Sprint(got.repo(), ".git#7")); again != got {
			t.Errorf("%q gives %+v, which reads back as %+v, %v", text, got, again, err)
		}
	})
}

func TestOneHostsRepositoryIsNotAskedOfAnother(t *testing.T) {
	const public = "https://api.github.com"
	for _, c := range []struct {
		host, api string
		refused   bool
	}{
		{"", public, false}, {"github.com", public, false}, {"work", public, false}, {"github.com-work", public, false},
		{"git.example", public, true}, {"git.example", "https://git.example/api/v3", false},
	} {
		if err := (target{host: c.host}).checkHost(c.api); (err != nil) != c.refused {
			t.Errorf("%q at %s: %v", c.host, c.api, err)
		}
	}
}
