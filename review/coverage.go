package review

import (
	"maps"
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// coverage is what has been read of one file.
type coverage struct {
	Patch    string   `json:"patch"`    // its hash
	Blob     string   `json:"blob"`     // the file's hash in the head that was read
	Families []string `json:"families"` // those that read this very patch
	// Marks are the lines, by hunk, of the last patch that enough families read. It is nil before that.
	Marks [][]uint32 `json:"marks"`
}

// quorum is how many families have to read a patch.
func (r *round) quorum() int { return min(r.Config.Gate.MinVendors, r.Config.Review.Readers) }

// readBy returns the families that have read a file's current patch.
func (r *round) readBy(p *patch) []string {
	if c := r.ledger.Coverage[p.Path()]; c.Patch == p.hash {
		return c.Families
	}
	return nil
}

// uncovered returns the patches that are still to be read, with their fresh lines marked.
func (r *round) uncovered() []*patch {
	if r.Full || r.ledger.Coverage == nil || r.withdrewFile() {
		r.ledger.Coverage = map[string]coverage{}
	}
	// A file with no coverage of its own may be one that was read under another name.
	moved := map[uint32]bool{}
	for path, c := range r.ledger.Coverage {
		if r.files[path] == nil {
			maps.Copy(moved, setOf(c.Marks))
		}
	}
	var pending []*patch
	for _, f := range r.change.Files {
		p := r.files[f.Path()]
		if len(r.readBy(p)) >= r.quorum() {
			continue
		}
		seen, was := moved, r.ledger.Coverage[p.Path()].Marks
		if was != nil {
			seen = setOf(was)
			if withdrew(was, p.marks()) {
				seen = nil
			}
		}
		for i, line := range p.lines {
			p.lines[i].fresh = !seen[line.mark]
		}
		if was != nil {
			p.markAftermath(was)
		}
		pending = append(pending, p)
	}
	return pending
}

// aftermath is how many rows after lines that were taken back count as edited.
const aftermath = 20

// markAftermath marks as fresh the rows after each place where a patch has grown
// shorter. They may have relied on what is gone, such as a guard, which no reader is shown again.
func (p *patch) markAftermath(was [][]uint32) {
	flat := func(hunks [][]uint32) (marks []rune) {
		for _, mark := range slices.Concat(hunks...) {
			marks = append(marks, rune(mark>>1))
		}
		return marks
	}
	for _, edit := range lcs.DiffRunes(flat(was), flat(p.marks())) {
		if edit.End-edit.Start <= edit.ReplEnd-edit.ReplStart {
			continue
		}
		for i := edit.ReplEnd; i < min(len(p.lines), edit.ReplEnd+aftermath) && !p.lines[i].opensHunk; i++ {
			p.lines[i].fresh = true
		}
	}
}

// withdrew reports whether a whole hunk has left a patch. That edit leaves no row
// to mark as fresh, and any of the others may have relied on the hunk.
func withdrew(was, is [][]uint32) bool {
	left := setOf(is)
	return slices.ContainsFunc(was, func(hunk []uint32) bool {
		return !slices.ContainsFunc(hunk, func(mark uint32) bool { return left[mark] })
	})
}

// withdrewFile reports whether a push took a whole file's patch back, on which any other
// may have relied. A file that was only moved, or that the base now has as it was read, does not count.
func (r *round) withdrewFile() bool {
	var gone, left [][]uint32
	arrived := map[string]bool{} // the blobs of files that are new to the change
	for path, p := range r.files {
		left = append(left, p.marks()...)
		if _, known := r.ledger.Coverage[path]; !known {
			arrived[p.New.Hash] = true
		}
	}
	for path, c := range r.ledger.Coverage {
		if entry, _ := r.Head.Entry(path); r.files[path] != nil || entry.Hash == c.Blob {
			continue
		}
		// A pure rename or an empty file has no hunk to miss.
		if c.Marks != nil && len(c.Marks) == 0 && !arrived[c.Blob] {
			return true
		}
		gone = append(gone, c.Marks...)
	}
	return withdrew(gone, left)
}

func setOf(hunks [][]uint32) map[uint32]bool {
	set := map[uint32]bool{}
	for _, mark := range slices.Concat(hunks...) {
		set[mark] = true
	}
	return set
}

// cover records the reads that finished, and returns how many files they covered.
// A family has read a file only if it read every part of it.
func (r *round) cover(readings []reading) int {
	type reader struct {
		file   *patch
		family string
	}
	partsRead := map[reader]int{}
	families := map[*patch][]string{}
	for _, reading := range readings {
		for _, part := range reading.group {
			key := reader{part.file, reading.family}
			if partsRead[key]++; partsRead[key] == part.of {
				families[part.file] = append(families[part.file], reading.family)
			}
		}
	}
	covered := 0
	for p, readers := range families {
		c := r.ledger.Coverage[p.Path()]
		c.Families, c.Patch, c.Blob = slices.Sorted(slices.Values(slices.Concat(r.readBy(p), readers))), p.hash, p.New.Hash
		if len(c.Families) >= r.quorum() {
			covered++
			c.Marks = p.marks()
		}
		r.ledger.Coverage[p.Path()] = c
	}
	maps.DeleteFunc(r.ledger.Coverage, func(path string, _ coverage) bool { return r.files[path] == nil })
	return covered
}

// benefitOfDoubt is for how many rounds that read something a blocker outside the
// change's files may block without naming the edit that caused it.
const benefitOfDoubt = 3

// late reports whether a finding's cause lies wholly in code that a completed
// round read, and that has not changed. This is what makes a review end.
func (r *round) late(c candidate) bool {
	if len(r.ledger.Coverage) == 0 || r.touchesFresh(c.Place) || r.touchesFresh(c.cause) {
		return false
	}
	if r.files[c.Path] == nil && r.files[c.cause.Path] == nil {
		reads := slices.DeleteFunc(slices.Clone(r.ledger.Rounds), func(earlier Round) bool { return earlier.Read == 0 })
		return len(reads) >= benefitOfDoubt
	}
	return true
}

func (r *round) touchesFresh(place Place) bool {
	p := r.files[place.Path]
	if p == nil {
		return false
	}
	// A file that joins the change was never read, inside its hunks or outside.
	joined := r.ledger.Coverage[p.Path()].Marks == nil
	if joined && !slices.ContainsFunc(p.lines, func(l patchLine) bool { return !l.fresh }) {
		return true
	}
	return len(p.freshWithin(place)) > 0
}
