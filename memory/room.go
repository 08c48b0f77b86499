package memory

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"harness/internal/markdown"
)

// A Plan is how a model would make room. Nothing in it is trusted: a step that
// is not possible is skipped, and one that is not needed is not taken.
type Plan struct {
	Merge []merger `json:"merge"`
	Drop  []string `json:"drop" jsonschema:"titles of entries"`
}

type merger struct {
	From string `json:"from" jsonschema:"a file's name"`
	Into string `json:"into" jsonschema:"a file's name"`
}

// A Change is one thing that was done to a folder. Exactly one of Added, From and Dropped is set.
type Change struct {
	File    string `json:"file"`
	Added   string `json:"added,omitempty"`   // an entry's title
	From    string `json:"from,omitempty"`    // the file that was merged into File
	Dropped string `json:"dropped,omitempty"` // an entry's whole text, so that nothing leaves unsaid
}

// Terms are what a folder is held to.
type Terms struct {
	MaxFiles int
	Credits  map[string]int // by [Key] of title: how often an entry foresaw a finding
}

// Fits reports whether a lesson can be added without making room.
func (f Folder) Fits(l Lesson, maxFiles int) bool {
	_, _, ok := f.place(l, maxFiles)
	return ok
}

// Add returns the folder with a lesson in it, within the cap, and what it took.
// It follows the plan first, then merges the smallest topics, and only then drops
// the least useful entries of one file. It reports false if even that makes no room.
func (f Folder) Add(l Lesson, plan Plan, terms Terms) (Folder, []Change, bool) {
	if f.Has(markdown.Inline(l.Title)) {
		return f, nil, true
	}
	e := &edit{folder: f, lesson: l, terms: terms}
	if e.placed() || e.follow(plan) || e.mergeSmallest() || e.squeezeIn() {
		return e.folder, e.changes, true
	}
	return f, nil, false
}

// Drop returns the folder without an entry. A file that has nothing else to say goes with it.
func (f Folder) Drop(title string) (Folder, Change, bool) {
	for _, file := range f {
		i := slices.IndexFunc(file.Entries, func(e Entry) bool { return Key(e.Title) == Key(title) })
		if i < 0 || file.frozen {
			continue
		}
		change := Change{File: file.Path, Dropped: file.Entries[i].text}
		file.Entries = slices.Delete(slices.Clone(file.Entries), i, i+1)
		if len(file.Entries) == 0 && strings.TrimSpace(file.preamble) == "" && !file.front.foreign && !file.front.invalid {
			return f.without(file.Path), change, true
		}
		return f.with(Parse(file.Path, file.String())), change, true
	}
	return f, Change{}, false
}

// place puts a lesson in its own topic's file or, if that is absent or full, in a new one.
func (f Folder) place(l Lesson, maxFiles int) (Folder, string, bool) {
	if file, ok := f.named(l.File); ok && len(f) <= maxFiles {
		if next, ok := file.appended(l); ok {
			return f.with(next), next.Path, true
		}
	}
	name := fileName(l.File)
	stem := strings.TrimSuffix(name, ".md")
	for n := 2; ; n++ {
		if _, taken := f.named(name); !taken {
			break
		}
		name = fmt.Sprintf("%s-%d.md", stem, n)
	}
	next, ok := Parse(Dir+"/"+name, "").appended(l)
	return f.with(next), next.Path, ok && len(f) < maxFiles
}

func (f File) appended(l Lesson) (File, bool) {
	front := f.front
	if f.String() == "" || !front.everywhere() { // narrowing a general file would hide what it says
		front = front.widened(f.Title, l.Paths, l.Keywords)
	}
	return f.rewritten(front, f.preamble, append(slices.Clip(f.Entries), parseEntry(f.Path, l.section())))
}

// absorbed returns the file with all the text of another.
func (f File) absorbed(other File) (File, bool) {
	preamble := f.preamble + "\n" + other.preamble
	front := f.front
	switch {
	case other.front.foreign || other.front.invalid:
		preamble += "\n" + markdown.Block("yaml", strings.TrimSpace(other.front.text)) + "\n"
	case other.front.title != "" && other.front.title != f.Title:
		preamble += "\n# " + markdown.Inline(other.front.title) + "\n"
	}
	// Neither side may come to apply to fewer changes than it did.
	if !front.everywhere() {
		if other.front.everywhere() {
			other.front.paths = []string{"**"}
		}
		if front = front.widened(f.Title, other.front.paths, other.front.keywords); front.foreign {
			return f, false
		}
	}
	next, ok := f.rewritten(front, preamble, slices.Concat(f.Entries, other.Entries))
	return next, ok && !other.frozen && f.Path != other.Path
}

// An edit is a folder on its way to holding a lesson. Each step reports whether it now does.
type edit struct {
	folder  Folder
	lesson  Lesson
	terms   Terms
	changes []Change
}

func (e *edit) placed() bool {
	next, file, ok := e.folder.place(e.lesson, e.terms.MaxFiles)
	if ok {
		e.folder, e.changes = next, append(e.changes, Change{File: file, Added: e.lesson.Title})
	}
	return ok
}

func (e *edit) merge(from, into File) bool {
	merged, ok := into.absorbed(from)
	if ok {
		e.folder, e.changes = e.folder.without(from.Path).with(merged), append(e.changes, Change{File: into.Path, From: from.Path})
	}
	return ok
}

func (e *edit) drop(title string) {
	if next, change, ok := e.folder.Drop(title); ok {
		e.folder, e.changes = next, append(e.changes, change)
	}
}

func (e *edit) follow(plan Plan) bool {
	for _, m := range plan.Merge {
		from, exists := e.folder.named(m.From)
		into, ok := e.folder.named(m.Into)
		if ok && exists {
			ok = e.merge(from, into)
		}
		if ok && strings.EqualFold(path.Base(m.From), e.lesson.File) { // the lesson's own topic goes into that file
			e.lesson.File = strings.TrimPrefix(into.Path, Dir+"/")
		}
		if e.placed() {
			return true
		}
	}
	const mostDropped = 3 // for one lesson
	trial := *e
	for _, title := range plan.Drop[:min(len(plan.Drop), mostDropped)] {
		if trial.drop(title); trial.placed() {
			*e = trial
			return true
		}
	}
	return false
}

func (e *edit) mergeSmallest() bool {
	for e.mergeOnePair() {
		if e.placed() {
			return true
		}
	}
	return false
}

func (e *edit) mergeOnePair() bool {
	files := slices.SortedStableFunc(slices.Values(e.folder), func(a, b File) int { return a.Size() - b.Size() })
	for i, from := range files {
		for _, into := range files[i+1:] {
			if from.Size()+into.Size() < MaxChars*3/2 && (e.merge(from, into) || e.merge(into, from)) {
				return true
			}
		}
	}
	return false
}

// squeezeIn puts the lesson in any file with room for it, else in that of the least useful entry.
func (e *edit) squeezeIn() bool {
	into := func(trial edit, file string, victims []Entry) bool {
		trial.lesson.File, trial.changes = strings.TrimPrefix(file, Dir+"/"), slices.Clip(trial.changes)
		for !trial.placed() {
			i := slices.IndexFunc(victims, func(v Entry) bool { return v.File == file })
			if i < 0 {
				return false
			}
			trial.drop(victims[i].Title)
			victims = victims[i+1:]
		}
		*e = trial
		return true
	}
	// With no credit to tell them apart, what a person wrote stays longer, and so does what is newer.
	victims := e.folder.Entries()
	slices.SortStableFunc(victims, func(a, b Entry) int {
		return cmp.Or(e.terms.Credits[Key(a.Title)]-e.terms.Credits[Key(b.Title)], min(len(b.source), 1)-min(len(a.source), 1))
	})
	return slices.ContainsFunc(e.folder, func(f File) bool { return into(*e, f.Path, nil) }) ||
		slices.ContainsFunc(victims, func(v Entry) bool { return into(*e, v.File, victims) })
}
