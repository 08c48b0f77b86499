package mask

import (
	"regexp"
	"strings"
)

var (
	keyHeader = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----`)

	// keyLine is the next run of base64, after whatever a file puts between a key's lines.
	keyLine = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`\n *\d+[:|\t]`,                // a line number
		`\d{4}-\d\d-\d\dT[\d:.]+Z`,     // a CI log's timestamp
		`\\+[rn]?|\+[\s"'-]|[bru]["']`, // escapes, and strings joined in code
		"[\\s\"'`,#*>-]|//\\s",         // indentation, quotes and comments
		`(?:Proc-Type|DEK-Info|Version|Comment): (?:-?[^\n\\-])*`,
	}, "|") + `)*([A-Za-z0-9+/=]{2,})`)
)

const (
	fullLine  = 40 // no key is wrapped narrower, and few names are as long
	shortLine = 16
)

// findKeys returns the body lines of PEM private keys.
func findKeys(s string) []span {
	if !strings.Contains(s, "PRIVATE KEY") {
		return nil
	}
	var spans []span
	for _, header := range keyHeader.FindAllStringIndex(s, -1) {
		spans = append(spans, keyBody(s, header[0], header[1])...)
	}
	return spans
}

// keyBody returns the lines of base64 after a header. Short ones count only
// just before the footer, so that code after a mere mention is left alone.
func keyBody(s string, header, at int) []span {
	added := strings.HasSuffix(s[:header], "+") // in a diff, where the plus is no part of the key
	var body, tail []span
	for len(tail) <= 3 {
		m := keyLine.FindStringSubmatchIndex(s[at:])
		if m == nil {
			break
		}
		line := span{at + m[2], at + m[3]}
		at = line.end
		if added && s[line.start-1:line.start+1] == "\n+" {
			line.start++
		}
		switch text := s[line.start:line.end]; {
		case text == "END" && s[line.start-1] == '-':
			return append(body, tail...)
		case len(body)+len(tail) == 0 && !opensKey(text):
			return nil
		case len(text) >= fullLine:
			body, tail = append(append(body, tail...), line), nil
		default:
			tail = append(tail, line)
		}
	}
	return body
}

// opensKey tells a key's first line from a name. DER in base64 starts with MI.
func opensKey(text string) bool {
	return len(text) >= shortLine && (strings.HasPrefix(text, "MI") || strings.ContainsAny(text, "0123456789+/"))
}
