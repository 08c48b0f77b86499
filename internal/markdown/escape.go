package markdown

import (
	"regexp"
	"strings"
)

// markup matches what may have a meaning inside a line. Its first group is the
// common uses that have none, which stay as they are for the raw text's readers.
var markup = regexp.MustCompile(`(` + strings.Join([]string{
	`[\pL\pN]+(?:_+[\pL\pN]+)+`,                    // snake_case
	` (?:\*|<|<=) `,                                // a * b
	`\[[A-Za-z0-9]*\](?:$|[ .,;)]|[A-Za-z0-9]+\b)`, // a[i] and []byte, with no destination after
	`\\\pL+\b`, // \n
}, "|") + `)|<!|&#?[A-Za-z0-9]+;|[\\*_~<|\[\]` + "`]")

// escape puts a backslash before the markup in text.
func escape(text string) string {
	var b strings.Builder
	done := 0
	for _, m := range markup.FindAllStringSubmatchIndex(text, -1) {
		if m[2] >= 0 {
			continue
		}
		b.WriteString(text[done:m[0]])
		b.WriteByte('\\')
		done = m[0]
		if text[m[0]:m[1]] == "<!" { // so that the raw text holds no comment's marker
			b.WriteString(`<\`)
			done++
		}
	}
	b.WriteString(text[done:])
	return b.String()
}

// blockStart matches the opening of a heading, quote, list, task, rule, table
// or definition. Its group is the character to escape.
var blockStart = regexp.MustCompile(`^(?:([#>=:])|([-+])(?:[- :]|$)|\d+([.)])(?: |$)|(\[))`)

// escapeStart escapes what has a meaning only at the start of a line.
func escapeStart(text string) string {
	m := blockStart.FindStringSubmatchIndex(text)
	if m == nil {
		return text
	}
	if text[0] == '[' { // its partner would close the link that the text is in
		return `\` + strings.Replace(text, "]", `\]`, 1)
	}
	at := max(m[2], m[4], m[6])
	return text[:at] + `\` + text[at:]
}
