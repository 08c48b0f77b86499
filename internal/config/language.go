package config

import (
	"regexp"
	"strings"

	"golang.org/x/text/width"
)

const maxLanguage = 40

// The language goes into prompts, so its form is narrow.
var (
	languageTag  = regexp.MustCompile(`^[A-Za-z]{2,3}(?:-[A-Za-z0-9]{1,8})*$`)
	languageName = regexp.MustCompile(`^\pL[\pL\pM ]*$`)
)

func (f *file) checkLanguage(key string, language *string) {
	if !f.fits(key, *language, maxLanguage) {
		return
	}
	name := strings.ReplaceAll(strings.TrimSpace(width.Fold.String(*language)), "_", "-")
	switch strings.ToLower(name) {
	case "english":
		name = "en"
	case "chinese", "simplified chinese", "中文", "简体中文", "汉语", "zh-cn", "zh-hans", "zh-hans-cn":
		name = "zh"
	}
	switch {
	case languageTag.MatchString(name):
		primary, _, _ := strings.Cut(name, "-")
		*language = strings.ToLower(primary) + name[len(primary):]
	case languageName.MatchString(name):
		*language = name
	default:
		f.fail(key, "is %s; use a tag such as en, zh or pt-BR, or a language's name", quote(*language))
	}
}
