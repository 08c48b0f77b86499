package review

import (
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"
	"unicode/utf8"

	"harness/agent"
	"harness/internal/mask"
	"harness/repo"
)

// maxRow is the length in bytes past which a line goes on in further rows, so
// that even one long line can be shared out among readers.
const maxRow = 1000

// A patch is a changed file as models see it: masked.
type patch struct {
	repo.File
	hash          string
	tokens        int
	before, after []string
	lines         []patchLine
}

type patchLine struct {
	repo.Line
	opensHunk bool
	// mark identifies the line with its neighbours, whatever its number. A line
	// whose mark an earlier round has read is not fresh.
	mark  uint32
	fresh bool
}

func newPatch(f repo.File) *patch {
	p := &patch{File: f, hash: f.PatchHash(), before: repo.Lines(mask.Text(f.Before)), after: repo.Lines(mask.Text(f.After))}
	for _, hunk := range f.Hunks {
		for i, line := range hunk {
			h := fnv.New32a()
			for _, near := range hunk[max(0, i-1):min(len(hunk), i+2)] {
				fmt.Fprintln(h, near.Sign(), near.Text)
			}
			if line.New > 0 {
				line.Text = p.after[line.New-1]
			} else {
				line.Text = p.before[line.Old-1]
			}
			p.lines = append(p.lines, patchLine{Line: line, opensHunk: i == 0, mark: h.Sum32()})
		}
	}
	p.tokens = agent.Tokens(p.String())
	return p
}

// marks returns those of the lines, by hunk. It is never nil.
func (p *patch) marks() [][]uint32 {
	hunks := [][]uint32{}
	for _, line := range p.lines {
		if line.opensHunk {
			hunks = append(hunks, nil)
		}
		hunks[len(hunks)-1] = append(hunks[len(hunks)-1], line.mark)
	}
	return hunks
}

// number is the line's number in the head, or in the base if it was removed.
func (l patchLine) number() int {
	if l.New == 0 {
		return l.Old
	}
	return l.New
}

// within reports whether the line is one of a place's.
func (l patchLine) within(place Place) bool {
	n := l.New
	if place.Removed {
		n = l.Old
	}
	return n > 0 && place.Line <= n && n <= place.EndLine
}

func (p *patch) heading() string { return fmt.Sprintf("## %s (%s)", shownPath(p.Path()), p.Status()) }

// rows writes the patch. Each row starts with a number, so no code can pass for a part of the prompt.
func (p *patch) rows(starFresh bool) []string {
	var rows []string
	for i, line := range p.lines {
		if line.opensHunk && i > 0 {
			rows = append(rows, "...")
		}
		start := strconv.Itoa(line.number()) + " " + line.Sign()
		if starFresh && line.fresh {
			start = "*" + start
		}
		text := line.Text
		for len(text) > maxRow {
			cut := maxRow
			for !utf8.RuneStart(text[cut]) {
				cut--
			}
			rows, text = append(rows, start+text[:cut]+" [the line goes on]"), text[cut:]
		}
		rows = append(rows, start+text)
	}
	return rows
}

func (p *patch) String() string { return p.heading() + "\n" + strings.Join(p.rows(false), "\n") + "\n" }

// shownPath quotes a name that could break out of its line.
func shownPath(path string) string {
	if strings.ContainsFunc(path, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(path)
	}
	return path
}
