package review

import (
	"fmt"
	"path"
	"strings"

	"harness/agent"
	"harness/internal/prompt"
	"harness/repo"
)

const (
	// A reader gets no more than this however large its window is, since attention thins out.
	maxGroupTokens = 30_000
	maxGroupFiles  = 60
	// maxChangeTokens is the most that one round sets out to read.
	maxChangeTokens = 1_500_000
)

// A part is a file's patch, or a piece of one that is too large for a group.
type part struct {
	file   *patch
	of     int // how many parts the file has
	text   string
	tokens int
}

// A group is what one reader is given.
type group []part

func (g group) tokens() (n int) {
	for _, p := range g {
		n += p.tokens
	}
	return n
}

func (g group) patches() (all []*patch) {
	for _, p := range g {
		all = append(all, p.file)
	}
	return all
}

func checkSize(patches []*patch) error {
	tokens := 0
	for _, p := range patches {
		tokens += p.tokens
	}
	if tokens > maxChangeTokens {
		return fmt.Errorf("%w: about %d tokens of patches, and the limit is %d", repo.ErrTooLarge, tokens, maxChangeTokens)
	}
	return nil
}

// split shares patches, sorted by path, out among groups of at most room
// tokens. It keeps a folder together where it can, and leaves out no row.
func split(patches []*patch, room int, starFresh bool) []group {
	var parts []part
	folderTokens := map[string]int{}
	for _, p := range patches {
		for _, piece := range p.parts(room, starFresh) {
			parts = append(parts, piece)
			folderTokens[path.Dir(p.Path())] += piece.tokens
		}
	}
	var groups []group
	used, folder := 0, ""
	for _, p := range parts {
		needed := p.tokens
		if dir := path.Dir(p.file.Path()); dir != folder {
			if folder = dir; folderTokens[dir] <= room {
				needed = folderTokens[dir]
			}
		}
		if n := len(groups); n == 0 || used+needed > room || len(groups[n-1]) == maxGroupFiles {
			groups, used = append(groups, nil), 0
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], p)
		used += p.tokens
		folderTokens[folder] -= p.tokens
	}
	return groups
}

func (p *patch) parts(room int, starFresh bool) []part {
	const partNote = 10 // tokens
	room -= agent.Tokens(prompt.Heading(p.File)) + partNote
	pieces := [][]string{nil}
	used := 0
	for _, row := range p.rows(starFresh) {
		tokens := agent.Tokens(row + "\n")
		if used > 0 && used+tokens > room {
			pieces, used = append(pieces, nil), 0
		}
		pieces[len(pieces)-1] = append(pieces[len(pieces)-1], row)
		used += tokens
	}
	var parts []part
	for i, rows := range pieces {
		heading := prompt.Heading(p.File)
		if len(pieces) > 1 {
			heading += fmt.Sprintf(", part %d of %d", i+1, len(pieces))
		}
		text := writeRows(heading, rows)
		parts = append(parts, part{file: p, of: len(pieces), text: text, tokens: agent.Tokens(text)})
	}
	return parts
}

func writeRows(heading string, rows []string) string {
	return heading + "\n" + strings.Join(rows, "\n") + "\n"
}
