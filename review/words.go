package review

import (
	"regexp"
	"strings"
)

// account is all that a reader said of a finding.
func (f Finding) account() string { return f.Title + " " + f.Scenario + " " + f.Fix }

// akin reports whether two texts share a fifth of their words. That is too few
// to say that they are about one thing, but fewer say that they are not.
func akin(a, b string) bool {
	shared, all := commonWords(a, b)
	return 5*shared >= all
}

// commonWords counts the words that are in both texts, and those that are in either.
func commonWords(a, b string) (shared, all int) {
	first, second := wordsOf(a), wordsOf(b)
	for word := range first {
		if second[word] {
			shared++
		}
	}
	return shared, len(first) + len(second) - shared
}

// longWord takes scripts whose words are short or not spaced two characters at a time.
var longWord = regexp.MustCompile(`[` + unspaced + `]{2}|(?:_|[^\s\pP\pS\pZ` + unspaced + `]){4,}`)

const unspaced = `\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}`

func wordsOf(text string) map[string]bool {
	words := map[string]bool{}
	for _, word := range longWord.FindAllString(strings.ToLower(text), -1) {
		words[word] = true
	}
	return words
}
