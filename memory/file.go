package memory

import (
	"cmp"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// A File is one topic. People edit these by hand, so its text is the truth: every
// change is made to the text, and keeps what it does not mean to touch.
type File struct {
	Path    string
	Title   string // from the front matter, else the file's name
	Entries []Entry

	front    frontMatter
	preamble string // between the front matter and the first entry
	frozen   bool   // not to be written: a link, not text, or of a newer format
}

// An Entry is a `##` section.
type Entry struct {
	File  string
	Title string
	text  string // from its heading on

	// The rest is read from the lines that a lesson ends with. A person's entry may have none of them.
	paths  []string
	quote  string
	source string
}

// Parse reads a memory file. Any text is one.
func Parse(name, content string) File {
	content = strings.ReplaceAll(strings.TrimPrefix(content, "\ufeff"), "\r\n", "\n")
	front, body := cutFrontMatter(content)
	f := File{
		Path: name, front: front, preamble: body, frozen: front.format > format,
		Title: cmp.Or(front.title, strings.TrimSuffix(path.Base(name), path.Ext(name))),
	}
	starts := headings(body)
	for i, start := range starts {
		end := len(body)
		if i+1 < len(starts) {
			end = starts[i+1]
		}
		f.Entries = append(f.Entries, parseEntry(name, body[start:end]))
	}
	if len(starts) > 0 {
		f.preamble = body[:starts[0]]
	}
	return f
}

// headings returns where each `##` line starts, leaving out those in code, quotes and lists.
func headings(body string) []int {
	var starts []int
	for node := goldmark.DefaultParser().Parse(text.NewReader([]byte(body))).FirstChild(); node != nil; node = node.NextSibling() {
		if h, ok := node.(*ast.Heading); ok && h.Level == 2 && h.Lines().Len() > 0 {
			at := h.Lines().At(0).Start
			if start := strings.LastIndexByte(body[:at], '\n') + 1; strings.Contains(body[start:at], "##") {
				starts = append(starts, start)
			}
		}
	}
	return starts
}

var (
	reference = regexp.MustCompile(`(?mi)^[-*] (paths|code|source): *(.*?) *$`)
	pathSpan  = regexp.MustCompile("`([^`]+)`")
)

func parseEntry(file, section string) Entry {
	heading, _, _ := strings.Cut(section, "\n")
	e := Entry{File: file, Title: strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(heading), "##")), text: section}
	for _, line := range reference.FindAllStringSubmatch(section, -1) {
		switch value := strings.ReplaceAll(line[2], "\u200b", ""); strings.ToLower(line[1]) {
		case "paths":
			for _, span := range pathSpan.FindAllStringSubmatch(value, -1) {
				e.paths = append(e.paths, span[1])
			}
		case "code":
			if strings.HasPrefix(value, "`") && strings.HasSuffix(value, "`") {
				e.quote = squeeze(strings.Trim(value, "`"))
			}
		default:
			e.source = value
		}
	}
	return e
}

// Advice is the entry without its heading and the code that it cites.
func (e Entry) Advice() string {
	_, body, _ := strings.Cut(e.text, "\n")
	return strings.TrimSpace(reference.ReplaceAllString(body, ""))
}

// Text is the entry as it stands in its file.
func (e Entry) Text() string { return e.text }

// Key is what two spellings of an entry's title have in common.
func Key(title string) string {
	return strings.ToLower(squeeze(strings.NewReplacer(`\`, "", "`", "", "*", "").Replace(title)))
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func (f File) String() string {
	var b strings.Builder
	b.WriteString(f.front.text + f.preamble)
	for _, e := range f.Entries {
		b.WriteString(e.text)
	}
	return b.String()
}

// Size is the file's length in characters.
func (f File) Size() int { return utf8.RuneCountInString(f.String()) }

// rewritten returns a file with new parts. It reports false if the result is too
// long, or would not read back as those entries, as after a fence that is never closed.
func (f File) rewritten(front frontMatter, preamble string, entries []Entry) (File, bool) {
	var parts []string
	for _, part := range append([]string{front.text, preamble}, texts(entries)...) {
		if strings.TrimSpace(part) != "" {
			parts = append(parts, strings.Trim(part, "\n")+"\n")
		}
	}
	next := Parse(f.Path, strings.Join(parts, "\n"))
	return next, !f.frozen && len(next.Entries) == len(entries) && next.Size() <= MaxChars
}

func texts(entries []Entry) []string {
	var all []string
	for _, e := range entries {
		all = append(all, e.text)
	}
	return all
}
