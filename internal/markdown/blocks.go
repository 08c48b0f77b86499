package markdown

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// Bullets writes each line as an item of a list, through Inline.
func Bullets(lines []string) string {
	var items []string
	for _, line := range lines {
		items = append(items, "- "+Inline(line))
	}
	return strings.Join(items, "\n")
}

// Fit returns the rendering of as many items as fit in limit bytes.
func Fit(items, limit int, render func(shown int) string) string {
	if text := render(items); len(text) <= limit {
		return text
	}
	low, high := 0, items // low fits, if any does; high does not
	for high-low > 1 {
		if middle := (low + high) / 2; len(render(middle)) <= limit {
			low = middle
		} else {
			high = middle
		}
	}
	return render(low)
}

// Document makes a model's Markdown fit to commit. It keeps its headings, lists and
// code, but shows no image, HTML or link behind other words, and hides nothing that follows it.
func Document(s string) string {
	s = strings.TrimSpace(Plain(strings.ReplaceAll(s, "\r\n", "\n")))
	if inert(s) {
		return s
	}
	code := make([]bool, len(s))
	walk(s, func(node ast.Node) {
		var spans []text.Segment
		if run, ok := node.(*ast.Text); ok && node.Parent().Kind() == ast.KindCodeSpan {
			spans = append(spans, run.Segment)
		} else if node.Kind() == ast.KindFencedCodeBlock || node.Kind() == ast.KindCodeBlock {
			spans = node.Lines().Sliced(0, node.Lines().Len())
		}
		for _, span := range spans {
			for i := span.Start; i < span.Stop; i++ {
				code[i] = true
			}
		}
	})
	var escaped strings.Builder
	for i := range len(s) {
		switch {
		case s[i] == '<' && !code[i]:
			escaped.WriteString("&lt;")
		case s[i] == '[' && !code[i]:
			escaped.WriteString("&#91;")
		default:
			escaped.WriteByte(s[i])
		}
	}
	if inert(escaped.String()) {
		return escaped.String()
	}
	return Block("text", s)
}

// definition is that of a link, which shows nothing and could make a later text a link.
var definition = regexp.MustCompile(`(?m)^[ >*+-]*\[[^\]]+\]:`)

// inert reports whether Markdown has no link, image or HTML, and leaves no block open.
func inert(s string) bool {
	safe, last := !definition.MatchString(s), ast.KindDocument
	walk(s+"\n\n***", func(node ast.Node) {
		switch last = node.Kind(); last {
		case ast.KindLink, ast.KindImage, ast.KindRawHTML, ast.KindHTMLBlock:
			safe = false
		}
	})
	return safe && last == ast.KindThematicBreak
}

func walk(s string, visit func(ast.Node)) {
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader([]byte(s))), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			visit(node)
		}
		return ast.WalkContinue, nil // so Walk has no error either
	})
}
