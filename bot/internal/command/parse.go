package command

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"harness/internal/markdown"
)

// maxText is the most bytes kept of a reason or a question.
const maxText = 2000

// A Command is what a comment asks for.
type Command struct {
	Name      string `json:"name"` // as typed, in lower case: it may be no command at all
	Malformed bool   `json:"malformed,omitempty"`
	Finding   string `json:"finding,omitempty"` // empty if left to the thread
	Kind      string `json:"kind,omitempty"`
	Full      bool   `json:"full,omitempty"`
	Text      string `json:"text,omitempty"` // the reason or the question
}

// Besides ASCII, these take what a Chinese input method types.
const (
	space     = `[\s\p{Zs}]`
	separator = `[\s\p{Zs}:：,，]`
)

var (
	opening   = regexp.MustCompile(`(?i)^` + space + `*[/／]harness(?:$|` + separator + `+)`)
	firstWord = regexp.MustCompile(`^([^\s\p{Zs}:：,，.。!！?？]*)` + separator + `*`)
	findingID = regexp.MustCompile("(?i)^[`*#]*(H[0-9]{1,6})\\b[`*]*" + separator + `*`)
	kindName  = regexp.MustCompile("(?i)^`?(" + strings.ReplaceAll(strings.Join(kinds, "|"), "-", "[-_ ]?") + ")\\b`?" + separator + `*`)
	worded    = regexp.MustCompile(`^[^?？]*[\pL\pN]`) // "override?" asks, and gives no reason
	issueName = regexp.MustCompile(`[#＃][0-9]+|https?://\S+|\b[A-Z][A-Z0-9]+-[0-9]+`)
)

// Parse finds the first line of a comment that starts with /harness, outside
// quotes, lists, code and HTML. What follows that line belongs to its reason.
func Parse(comment string) (Command, bool) {
	if !strings.Contains(strings.ToLower(comment), "harness") {
		return Command{}, false
	}
	source := []byte(strings.ReplaceAll(strings.TrimPrefix(comment, "\ufeff"), "\r\n", "\n"))
	document := goldmark.DefaultParser().Parse(text.NewReader(source))
	for block := document.FirstChild(); block != nil; block = block.NextSibling() {
		if block.Kind() != ast.KindParagraph {
			continue
		}
		// Only the paragraph's own text counts, not that of a code span or a link that runs over lines.
		for inline := block.FirstChild(); inline != nil; inline = inline.NextSibling() {
			run, ok := inline.(*ast.Text)
			if !ok || !startsLine(block, run) {
				continue
			}
			line := source[run.Segment.Start:]
			if prefix := opening.Find(line); bytes.Contains(prefix, []byte("\n")) { // the next line is prose, not a name
				return Command{Name: Help}, true
			} else if prefix != nil {
				return parse(string(line[len(prefix):])), true
			}
		}
	}
	return Command{}, false
}

func startsLine(paragraph ast.Node, run *ast.Text) bool {
	lines := paragraph.Lines().Sliced(0, paragraph.Lines().Len())
	_, found := slices.BinarySearchFunc(lines, run.Segment.Start, func(line text.Segment, start int) int { return line.Start - start })
	return found
}

func parse(rest string) Command {
	word := firstWord.FindStringSubmatch(rest)
	c := Command{Name: cmp.Or(markdown.Clip(strings.ToLower(word[1]), 40), Help)}
	if s, known := lookup(c.Name); known {
		// "review" on one line and a remark on the next is not "review REMARK".
		if c.Name == Review && strings.Contains(word[0], "\n") {
			return c
		}
		c.Malformed = !s.parse(&c, rest[len(word[0]):])
	}
	return c
}

func parseNothing(*Command, string) bool { return true }

func parseReview(c *Command, rest string) bool {
	word := strings.ToLower(firstWord.FindStringSubmatch(rest)[1])
	c.Full = strings.TrimLeft(word, "-") == "full"
	return true
}

func parseText(c *Command, rest string) bool {
	c.Text = markdown.Clip(strings.TrimSpace(rest), maxText)
	return worded.MatchString(c.Text)
}

// parseRemark takes text that may be left out.
func parseRemark(c *Command, rest string) bool {
	if !parseText(c, rest) {
		c.Text = ""
	}
	return true
}

// Remark is a comment that holds no command.
func Remark(comment string) Command {
	return Command{Text: markdown.Clip(strings.TrimSpace(comment), maxText)}
}

func parseDispute(c *Command, rest string) bool { return parseText(c, takeFinding(c, rest)) }

func parseWaive(c *Command, rest string) bool {
	rest = takeFinding(c, rest)
	kind := kindName.FindStringSubmatch(rest)
	if kind == nil {
		return false
	}
	letters := strings.NewReplacer("-", "", "_", "", " ", "")
	for _, name := range kinds {
		if strings.EqualFold(letters.Replace(name), letters.Replace(kind[1])) {
			c.Kind = name
		}
	}
	return parseText(c, rest[len(kind[0]):]) && (c.Kind != "out-of-scope" || issueName.MatchString(c.Text))
}

func takeFinding(c *Command, rest string) string {
	id := findingID.FindStringSubmatch(rest)
	if id == nil {
		return rest
	}
	c.Finding = strings.ToUpper(id[1])
	return rest[len(id[0]):]
}
