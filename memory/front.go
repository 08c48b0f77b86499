package memory

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

// format is the version of the files that this package writes. A file that names none has the first.
const format = 1

// frontMatter says which changes a file is for.
type frontMatter struct {
	text            string // as written, with its fences; empty if there is none
	title           string
	paths, keywords []string
	format          int
	invalid         bool // not a YAML mapping: it is kept as it is, and says nothing
	foreign         bool // it holds keys or comments that are someone else's
}

var frontFences = regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\z)`)

func cutFrontMatter(content string) (frontMatter, string) {
	m := frontFences.FindStringSubmatch(content)
	if m == nil {
		return frontMatter{}, content
	}
	front := frontMatter{text: m[0], foreign: strings.Contains(m[1], "#")}
	mapping, ok := front.mapping()
	front.invalid = !ok
	for pair := range slices.Chunk(mapping.Content, 2) {
		switch value := pair[1]; strings.ToLower(pair[0].Value) {
		case "title":
			front.title = squeeze(value.Value)
		case "paths":
			front.paths = list(value)
		case "keywords":
			front.keywords = list(value)
		case "format":
			front.format, _ = strconv.Atoi(value.Value) // anything else is no version of ours
		default:
			front.foreign = true
		}
	}
	return front, content[len(m[0]):]
}

func (f frontMatter) mapping() (*yaml.Node, bool) {
	empty := &yaml.Node{Kind: yaml.MappingNode}
	m := frontFences.FindStringSubmatch(f.text)
	if m == nil || strings.TrimSpace(m[1]) == "" {
		return empty, true
	}
	var document yaml.Node
	if len(m[1]) > 4*MaxChars || yaml.Unmarshal([]byte(m[1]), &document) != nil ||
		len(document.Content) != 1 || document.Content[0].Kind != yaml.MappingNode {
		return empty, false
	}
	return document.Content[0], true
}

// list reads a YAML list, or one text with commas.
func list(node *yaml.Node) []string {
	var items []string
	for _, item := range node.Content {
		items = append(items, item.Value)
	}
	if node.Kind == yaml.ScalarNode && node.ShortTag() != "!!null" {
		items = strings.FieldsFunc(node.Value, func(r rune) bool { return r == ',' || r == '，' || r == '、' })
		if strings.Contains(node.Value, "{") { // its commas are a glob's
			items = []string{node.Value}
		}
	}
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

// widened returns front matter that also has these paths and keywords. It leaves
// alone what someone else has a hand in: an entry's own paths find it anyway.
func (f frontMatter) widened(title string, paths, keywords []string) frontMatter {
	if f.invalid || f.foreign {
		return f
	}
	if f.title != "" {
		title = f.title
	}
	flow := func(items ...[]string) string {
		var quoted []string
		for _, item := range slices.Concat(items...) {
			if q := strconv.Quote(item); !slices.Contains(quoted, q) {
				quoted = append(quoted, q)
			}
		}
		return "[" + strings.Join(quoted, ", ") + "]"
	}
	next, _ := cutFrontMatter("---\ntitle: " + strconv.Quote(title) + "\npaths: " + flow(f.paths, paths) +
		"\nkeywords: " + flow(f.keywords, keywords) + "\nformat: " + strconv.Itoa(format) + "\n---\n")
	return next
}

// everywhere reports whether the front matter narrows nothing down.
func (f frontMatter) everywhere() bool { return len(f.paths) == 0 && len(f.keywords) == 0 }
