package memory

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"harness/internal/markdown"
	"harness/internal/mask"
	"harness/internal/prompt"
	"harness/repo"
)

// maxSearched is how many files of an entry's folders and globs are searched for its quote.
const maxSearched = 20

// An Entry is a `##` section.
type Entry struct {
	File  string
	Title string
	text  string // from its heading on

	// The rest is read from the lines that a lesson ends with. A person's entry may have none of them.
	paths, keywords []string
	quote           string
	source          string
}

var (
	reference = regexp.MustCompile("(?mi)^[-*] (?:(paths|keywords|code): *(`.*`)|source: *(.*?))[ \t]*$")
	codeSpan  = regexp.MustCompile("`([^`]+)`")
)

func parseEntry(file, section string) Entry {
	heading, _, _ := strings.Cut(section, "\n")
	e := Entry{File: file, Title: strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(heading), "##")), text: section}
	for _, line := range reference.FindAllStringSubmatch(section, -1) {
		switch value := visible(line[2]); strings.ToLower(line[1]) {
		case "paths":
			e.paths = append(e.paths, spans(value)...)
		case "keywords":
			e.keywords = append(e.keywords, spans(value)...)
		case "code":
			// A person's "`a` or `b`" is no quote, and must not retire their entry.
			if quote := prompt.Squeeze(strings.Trim(value, "`")); visible(markdown.Code(quote)) == value {
				e.quote = quote
			}
		default:
			e.source = line[3]
		}
	}
	return e
}

func spans(line string) []string {
	var all []string
	for _, span := range codeSpan.FindAllStringSubmatch(line, -1) {
		all = append(all, span[1])
	}
	return trimmed(all)
}

// Advice is the entry without its heading and the code that it cites.
func (e Entry) Advice() string {
	_, body, _ := strings.Cut(e.text, "\n")
	return strings.TrimSpace(reference.ReplaceAllString(body, ""))
}

// Text is the entry as it stands in its file.
func (e Entry) Text() string { return e.text }

var notInKey = strings.NewReplacer(`\`, "", "`", "", "*", "", " ", "")

// Key is what two spellings of an entry's title have in common.
func Key(title string) string {
	return strings.ToLower(notInKey.Replace(prompt.Squeeze(visible(title))))
}

// visible takes out the zero-width spaces that writing Markdown puts in.
func visible(text string) string { return strings.ReplaceAll(text, "\u200b", "") }

// stale is never true of an entry that cites no code, nor of a person's whose paths are too wide to search.
func (e Entry) stale(ctx context.Context, s *repo.Snapshot) (bool, error) {
	if e.quote == "" || len(e.paths) == 0 {
		return false, nil
	}
	file, searchedAll, err := e.findQuote(ctx, s)
	return file == "" && (searchedAll || e.source != ""), err
}

// findQuote returns a file that holds the quote, white space aside, or "": one that the entry names, else one under its other paths.
func (e Entry) findQuote(ctx context.Context, s *repo.Snapshot) (found string, searchedAll bool, err error) {
	search := func(files []repo.Entry) error {
		files = slices.DeleteFunc(files, func(f repo.Entry) bool { return Holds(f.Path) })
		return s.Scan(ctx, files, func(path, text string) error {
			if found == "" && strings.Contains(prompt.Squeeze(mask.Text(text)), e.quote) {
				found = path
			}
			return nil
		})
	}
	var named, covered []repo.Entry
	for _, path := range e.paths {
		if file, ok := s.Entry(path); ok {
			named = append(named, file)
		}
	}
	if err := search(named); err != nil || found != "" || len(named) == len(e.paths) {
		return found, true, err
	}
	for _, file := range s.Entries() {
		if len(covered) <= maxSearched && covers(e.paths, []string{file.Path}) {
			covered = append(covered, file)
		}
	}
	err = search(covered[:min(len(covered), maxSearched)])
	return found, len(covered) <= maxSearched, err
}
