package review

import (
	"slices"

	"harness/internal/outline"
	"harness/internal/prompt"
	"harness/repo"
)

// reach is how many lines of a function are shown on each side of an edit in it.
const reach = 60

// edited returns the functions that hold an edit. In a later round, only fresh edits count.
func (p *patch) edited(onlyFresh bool) []outline.Function {
	edits := p.edits(onlyFresh)
	return slices.DeleteFunc(outline.Functions(p.after), func(f outline.Function) bool {
		i, _ := slices.BinarySearch(edits, f.Start)
		return i == len(edits) || edits[i] > f.End
	})
}

// edits returns the head's lines that were added, or that follow removed ones, in order.
func (p *patch) edits(onlyFresh bool) []int {
	var edits []int
	last := 0
	for _, line := range p.lines {
		last = max(last, line.New)
		switch {
		case onlyFresh && !line.fresh:
		case line.Old == 0:
			edits = append(edits, line.New)
		case line.New == 0:
			edits = append(edits, last+1)
		}
	}
	return edits
}

// wide writes the patch with the rest of each edited function among its rows.
func (p *patch) wide(starFresh bool) string {
	wanted, edits := map[int]bool{}, p.edits(starFresh)
	for _, f := range p.edited(starFresh) {
		for n := f.Start; n <= f.End; n++ {
			i, _ := slices.BinarySearch(edits, max(f.Start, n-reach))
			wanted[n] = n <= f.Body || i < len(edits) && edits[i] <= min(f.End, n+reach)
		}
	}

	file, fresh := p.File, []bool(nil)
	file.Hunks = nil
	next, gap := 1, true // the first line of the head that has not been passed
	add := func(line repo.Line, isFresh bool) {
		if gap {
			file.Hunks, gap = append(file.Hunks, nil), false
		}
		file.Hunks[len(file.Hunks)-1] = append(file.Hunks[len(file.Hunks)-1], line)
		fresh = append(fresh, starFresh && isFresh)
	}
	fill := func(until int) {
		for ; next < until; next++ {
			if wanted[next] {
				add(repo.Line{Old: next, New: next, Text: p.after[next-1]}, false) // an unchanged row shows its new number
			} else {
				gap = true
			}
		}
	}
	for _, line := range p.lines {
		fill(line.New)
		add(line.Line, line.fresh)
		next = max(next, line.New+1)
	}
	fill(len(p.after) + 1)
	return writeRows(prompt.Heading(file), prompt.Rows(file, func(i int) bool { return fresh[i] }))
}
