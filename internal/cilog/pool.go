package cilog

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"unicode/utf8"
)

type entry struct {
	Line
	kind kind
	at   int
}

type pool struct {
	budget, total, at int
	entries           []entry
	first             string
}

func newPool(budget int) *pool { return &pool{budget: budget} }

var digits = regexp.MustCompile(`\d+`)

func (p *pool) add(line Line) {
	p.total++
	k := classify(line.Text)
	if p.first == "" && (k == failure || k == exited) {
		p.first = digits.ReplaceAllString(line.Text, "")
	}
	p.at += len(line.Text) + 1
	p.entries = append(p.entries, entry{line, k, p.at})
	if len(p.entries) > 20000 {
		p.entries = slices.DeleteFunc(p.entries, func(e entry) bool { return e.kind < failure && e.Number < p.total-2000 })
		p.entries = p.entries[max(0, len(p.entries)-10000):]
	}
}

func (p *pool) excerpt() Excerpt {
	e := Excerpt{Total: p.total, Found: p.first != ""}
	if e.Found {
		sum := sha256.Sum256([]byte(p.first))
		e.Signature = hex.EncodeToString(sum[:6])
	}
	left, taken := p.budget, map[int]bool{}
	for _, least := range []kind{failure, plain} {
		for _, en := range slices.Backward(p.entries) {
			size := len(gapMark) + len(label(en.Line)) + utf8.RuneCountInString(en.Text) + 1
			if en.kind >= least && !taken[en.Number] && size <= left {
				left -= size
				taken[en.Number] = true
				e.Lines = append(e.Lines, en.Line)
			}
		}
	}
	slices.SortFunc(e.Lines, func(a, b Line) int { return a.Number - b.Number })
	return e
}
