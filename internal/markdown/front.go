package markdown

import "regexp"

var frontMatter = regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\z)`)

// CutFrontMatter returns the text between a document's opening fences, and all that follows them.
// Without front matter, the body is the whole document.
func CutFrontMatter(document string) (front, body string, found bool) {
	m := frontMatter.FindStringSubmatch(document)
	if m == nil {
		return "", document, false
	}
	return m[1], document[len(m[0]):], true
}
