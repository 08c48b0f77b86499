package review

import (
	"regexp"
	"slices"
	"strings"

	"harness/internal/prompt"
)

// A span is lines of a file, from 1, first to last.
type span struct{ first, last int }

func (s span) distance(line int) int { return max(s.first-line, line-s.last, 0) }

// maxOccurrences bounds the work that a very common quote can cause.
const maxOccurrences = 1000

var (
	numberedRow = regexp.MustCompile(`(?m)^\s*\*?\d+(?:\t| [-+ ]|: )`)
	signedRow   = regexp.MustCompile(`(?m)^[-+]`)
)

// occurrences returns each span that holds the quote. It overlooks what models
// get wrong when they copy: white space, blank lines, and a row's number or sign.
func occurrences(lines []string, quote string) []span {
	var text strings.Builder
	var starts, numbers []int // of each line that is not blank
	for i, line := range lines {
		if line = prompt.Squeeze(line); line != "" {
			starts, numbers = append(starts, text.Len()), append(numbers, i+1)
			text.WriteString(line + " ")
		}
	}
	starts = append(starts, text.Len())
	rowAt := func(offset int) int {
		after, _ := slices.BinarySearch(starts, offset+1)
		return after - 1
	}
	for _, form := range []string{quote, numberedRow.ReplaceAllString(quote, ""), signedRow.ReplaceAllString(quote, "")} {
		needle := prompt.Squeeze(form)
		var found []span
		for from := 0; needle != "" && len(found) < maxOccurrences; {
			i := strings.Index(text.String()[from:], needle)
			if i < 0 {
				break
			}
			first, last := rowAt(from+i), rowAt(from+i+len(needle)-1)
			found, from = append(found, span{numbers[first], numbers[last]}), starts[first+1]
		}
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// nearest returns the span that is closest to a line.
func nearest(spans []span, line int) (span, bool) {
	if len(spans) == 0 {
		return span{}, false
	}
	return slices.MinFunc(spans, func(a, b span) int { return a.distance(line) - b.distance(line) }), true
}
