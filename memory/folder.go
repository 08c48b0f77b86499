// Package memory is what a repository's merges have taught: a folder of a few
// Markdown files, with its format, retrieval, admission and cap.
//
// A model proposes lessons and names merges of topics. Code checks each quote and
// each piece of evidence, moves the text and holds the cap.
package memory

import (
	"context"
	"errors"
	"slices"
	"strings"

	"harness/internal/lang"
	"harness/internal/markdown"
	"harness/repo"
)

const (
	// Dir is the folder, from a repository's root.
	Dir = ".harness/memory"
	// MaxChars is the most characters of one file.
	MaxChars = 6000
	// maxLoaded is how many files are read of a folder that is far over its cap. The rest are only counted.
	maxLoaded = 100
)

// A Folder is the memory files, sorted by path. Its methods leave it as it is.
type Folder []File

// Holds reports whether a path is a memory file's, in any letter case.
func Holds(path string) bool {
	path = strings.ToLower(path)
	return strings.HasPrefix(path, Dir+"/") && strings.HasSuffix(path, ".md")
}

// Load reads a snapshot's memory.
func Load(ctx context.Context, s *repo.Snapshot) (Folder, error) {
	var folder Folder
	for _, entry := range s.Entries() {
		if !Holds(entry.Path) {
			continue
		}
		text, err := "", repo.ErrNotText
		if entry.Mode != repo.Symlink && len(folder) < maxLoaded {
			text, err = s.Read(ctx, entry.Path)
		}
		if err != nil && !errors.Is(err, repo.ErrNotText) {
			return nil, err
		}
		f := Parse(entry.Path, text)
		f.frozen = f.frozen || err != nil
		folder = append(folder, f)
	}
	return folder, nil
}

// Entries returns every entry, in order.
func (f Folder) Entries() []Entry {
	var all []Entry
	for _, file := range f {
		all = append(all, file.Entries...)
	}
	return all
}

// Has reports whether there is an entry with this title.
func (f Folder) Has(title string) bool {
	return slices.ContainsFunc(f.Entries(), func(e Entry) bool { return Key(e.Title) == Key(title) })
}

// File returns the file with a path, or false.
func (f Folder) File(path string) (File, bool) {
	i := slices.IndexFunc(f, func(file File) bool { return file.Path == path })
	if i < 0 {
		return File{}, false
	}
	return f[i], true
}

// named finds a file as a model names it: with or without its folder, in any letter case.
func (f Folder) named(name string) (File, bool) {
	for _, file := range f {
		if strings.EqualFold(file.Path, name) || strings.EqualFold(file.Path, Dir+"/"+name) {
			return file, true
		}
	}
	return File{}, false
}

func (f Folder) without(path string) Folder {
	return slices.DeleteFunc(slices.Clone(f), func(file File) bool { return file.Path == path })
}

func (f Folder) with(file File) Folder {
	next := append(f.without(file.Path), file)
	slices.SortFunc(next, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return next
}

// A Problem is something amiss with a folder, as a sentence with code spans.
type Problem struct {
	Path   string // Dir, if it is about the folder as a whole
	Text   string
	Broken bool // it breaks a rule; otherwise it is advice
}

// Check returns what is amiss.
func (f Folder) Check(maxFiles int, say lang.Language) []Problem {
	var problems []Problem
	if len(f) > maxFiles {
		problems = append(problems, tooMany(len(f), maxFiles, say))
	}
	for _, file := range f {
		add := func(broken bool, text string) { problems = append(problems, Problem{file.Path, text, broken}) }
		if file.Size() > MaxChars {
			problems = append(problems, tooLong(file, say))
		}
		switch {
		case file.front.format > format:
			add(true, say.F("It has format %d, and this harness knows format %d: upgrade harness.", file.front.format, format))
		case file.frozen:
			add(true, say.F("It is a link or not text, so it is not read."))
		case file.front.invalid:
			add(true, say.F("Its front matter is not valid YAML, so it applies to every change. A glob that starts with `*` needs quotes."))
		case file.front.everywhere():
			add(false, say.F("It names no `paths` or `keywords` in its front matter, so it applies to every change."))
		}
	}
	return problems
}

func tooMany(n, maxFiles int, say lang.Language) Problem {
	return Problem{Dir, say.F("The memory folder would hold %d files, and `memory.max_files` is %d. Merge two topics, or remove one.", n, maxFiles), true}
}

func tooLong(file File, say lang.Language) Problem {
	return Problem{file.Path, say.F("%s has %d characters, and the limit is %d. Shorten it, or remove an entry.",
		markdown.Code(file.Path), file.Size(), MaxChars), true}
}

// Breaches returns the ways in which merging a change, from base to head, would take
// this folder past its cap or further past it. A folder that is over already blocks no other work.
func (f Folder) Breaches(base, head Folder, maxFiles int, say lang.Language) []Problem {
	var problems []Problem
	merged := f
	for _, old := range base {
		if _, kept := head.File(old.Path); !kept {
			merged = merged.without(old.Path)
		}
	}
	for _, file := range head {
		old, existed := base.File(file.Path)
		if !existed {
			merged = merged.with(file)
		}
		if file.Size() > max(MaxChars, old.Size()) {
			problems = append(problems, tooLong(file, say))
		}
	}
	if len(merged) > max(maxFiles, len(f)) {
		problems = append(problems, tooMany(len(merged), maxFiles, say))
	}
	return problems
}
