package review

import (
	"fmt"
	"hash/fnv"

	"harness/agent"
	"harness/internal/prompt"
	"harness/repo"
)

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
	p := &patch{File: prompt.Masked(f), hash: f.PatchHash()}
	p.before, p.after = repo.Lines(p.Before), repo.Lines(p.After)
	for n, hunk := range f.Hunks {
		for i, line := range p.Hunks[n] {
			h := fnv.New32a()
			for _, near := range hunk[max(0, i-1):min(len(hunk), i+2)] {
				fmt.Fprintln(h, near.Sign(), near.Text)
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

// within reports whether the line is one of a place's.
func (l patchLine) within(place Place) bool {
	n := l.numberFor(place)
	return n > 0 && place.Line <= n && n <= place.EndLine
}

// numberFor returns the line's number on a place's side of the patch, or zero.
func (l patchLine) numberFor(place Place) int {
	if place.Removed {
		return l.Old
	}
	return l.New
}

// freshWithin returns the numbers of a place's fresh lines.
func (p *patch) freshWithin(place Place) (numbers []int) {
	for _, l := range p.lines {
		if l.fresh && l.within(place) {
			numbers = append(numbers, l.numberFor(place))
		}
	}
	return numbers
}

func (p *patch) rows(starFresh bool) []string {
	return prompt.Rows(p.File, func(i int) bool { return starFresh && p.lines[i].fresh })
}

func (p *patch) String() string { return prompt.Patch(p.File) }
