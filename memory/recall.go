package memory

import (
	"context"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"harness/internal/config"
	"harness/internal/mask"
	"harness/repo"
)

// recallBudget is the most characters of memory that one review is given.
const recallBudget = 8000

// A Query describes a change.
type Query struct {
	Paths    []string
	Text     string       // its title and description
	Withheld config.Globs // an entry in or about such a file is not for models
}

// How closely an entry concerns a change.
const (
	unrelated = iota
	general
	byKeyword
	byFilePaths
	byOwnPaths
)

// Recall returns the entries that concern a change, the closest first, within a
// budget. It leaves out those whose code is gone from the snapshot.
func (f Folder) Recall(ctx context.Context, s *repo.Snapshot, q Query) ([]Entry, error) {
	type ranked struct {
		Entry
		rank int
	}
	var related []ranked
	for _, file := range f {
		rank := file.front.rank(q)
		for _, e := range file.sections() {
			switch {
			case q.Withheld.Match(e.File) || slices.ContainsFunc(e.paths, q.Withheld.Match):
			case covers(e.paths, q.Paths):
				related = append(related, ranked{e, byOwnPaths})
			case rank > general, rank == general && len(e.paths) == 0:
				related = append(related, ranked{e, rank})
			}
		}
	}
	slices.SortStableFunc(related, func(a, b ranked) int { return b.rank - a.rank })
	var found []Entry
	left := recallBudget
	for _, e := range related {
		size := utf8.RuneCountInString(e.text)
		if size > left {
			continue
		}
		stale, err := e.stale(ctx, s)
		if err != nil {
			return nil, err
		}
		if !stale {
			found, left = append(found, e.Entry), left-size
		}
	}
	return found, nil
}

var topHeading = regexp.MustCompile(`(?m)^# .*$`)

// sections returns a file's entries, and before them its own prose as one.
func (f File) sections() []Entry {
	if strings.TrimSpace(topHeading.ReplaceAllString(f.preamble, "")) == "" {
		return f.Entries
	}
	return append([]Entry{{File: f.Path, Title: f.Title, text: "## " + f.Title + "\n" + f.preamble}}, f.Entries...)
}

func (f frontMatter) rank(q Query) int {
	text := strings.ToLower(q.Text + "\n" + strings.Join(q.Paths, "\n"))
	switch {
	case covers(f.paths, q.Paths):
		return byFilePaths
	case slices.ContainsFunc(f.keywords, func(word string) bool { return mentions(text, strings.ToLower(word)) }):
		return byKeyword
	case f.everywhere():
		return general
	}
	return unrelated
}

// covers takes a pattern as a plain path too, since a file may be named [id].tsx.
func covers(patterns, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return slices.Contains(patterns, path) || config.Globs(patterns).Match(path) })
}

// mentions finds a keyword at the start of a word: "refund" in "refunds", but not
// "id" in "valid". Chinese has no spaces, so there it is found anywhere.
func mentions(text, keyword string) bool {
	letter := func(b byte) bool { return 'a' <= b && b <= 'z' }
	for from := 0; ; from++ {
		i := strings.Index(text[from:], keyword)
		if i < 0 {
			return false
		}
		if from += i; from == 0 || !letter(text[from-1]) || !letter(keyword[0]) {
			return true
		}
	}
}

// Stale returns the entries whose code is gone from the snapshot.
func (f Folder) Stale(ctx context.Context, s *repo.Snapshot) ([]Entry, error) {
	var gone []Entry
	for _, e := range f.Entries() {
		stale, err := e.stale(ctx, s)
		if err != nil {
			return nil, err
		}
		if stale {
			gone = append(gone, e)
		}
	}
	return gone, nil
}

// stale is never true of an entry that cites no code.
func (e Entry) stale(ctx context.Context, s *repo.Snapshot) (bool, error) {
	if e.quote == "" || len(e.paths) == 0 {
		return false, nil
	}
	found, err := quoted(ctx, s, e.paths, e.quote)
	return !found, err
}

// quoted reports whether one of the files holds the quote, white space aside.
func quoted(ctx context.Context, s *repo.Snapshot, paths []string, quote string) (bool, error) {
	for _, path := range paths {
		text, err := s.Read(ctx, path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, repo.ErrNotText) {
			return false, err
		}
		if err == nil && strings.Contains(squeeze(mask.Text(text)), quote) {
			return true, nil
		}
	}
	return false, nil
}
