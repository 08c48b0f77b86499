package review

import (
	"cmp"
	"slices"
)

// merge joins what several readers found into one list, the gravest first.
// Two findings are one by their code and place, never by their wording.
func merge(readings []reading) []candidate {
	var merged []candidate
	byPath := map[string][]int{}
	for _, reading := range readings {
		for _, c := range reading.candidates {
			peers := byPath[c.Path]
			i := slices.IndexFunc(peers, func(i int) bool { return duplicates(merged[i].Finding, c.Finding) })
			if i >= 0 {
				merged[peers[i]] = join(merged[peers[i]], c)
				continue
			}
			byPath[c.Path], merged = append(peers, len(merged)), append(merged, c)
		}
	}
	slices.SortStableFunc(merged, func(a, b candidate) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.Path, b.Path), a.Line-b.Line)
	})
	return merged
}

// duplicates reports whether b, which one family raised, is a again. Families
// often file one defect under different categories; one reader does not.
func duplicates(a, b Finding) bool {
	switch {
	case a.Line == 0 || b.Line == 0:
		return a.Line == b.Line && a.Category == b.Category
	case slices.Contains(a.RaisedBy, b.RaisedBy[0]):
		return a.sameLines(b.Place) && a.Category == b.Category
	}
	bothGraveOrNeither := a.Severity.Grave() == b.Severity.Grave()
	return a.overlaps(b.Place) && a.Category == b.Category || a.sameLines(b.Place) && bothGraveOrNeither
}

// join merges duplicates. Two families that each call it a blocker have confirmed
// each other, at the lower severity. One that calls it minor has confirmed nothing.
func join(a, b candidate) candidate {
	otherFamily := !slices.Contains(a.RaisedBy, b.RaisedBy[0])
	joined := a
	if b.Severity.Rank() > a.Severity.Rank() {
		joined = b
	}
	if a.Severity.Grave() == b.Severity.Grave() {
		joined.RaisedBy = a.RaisedBy
		if otherFamily {
			joined.RaisedBy, joined.Severity = slices.Concat(a.RaisedBy, b.RaisedBy), lower(a.Severity, b.Severity)
		} else if len(a.RaisedBy) > 1 {
			joined.Severity = a.Severity // saying it twice does not outvote the other family
		}
	}
	joined.Blind, joined.cause = a.Blind || b.Blind, cmp.Or(joined.cause, a.cause, b.cause)
	return joined
}
