// Package similar finds likely duplicates of an issue, with no model.
// docs/duplicates.md says how it ranks, and how well.
package similar

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// MaxBody is how many bytes of a body count.
const MaxBody = 8000

const (
	k1, b       = 1.2, 0.75 // BM25's usual values
	titleWeight = 3         // a word of the title counts as this many of the body
	queryTerms  = 50        // only a query's most telling terms are searched for
)

// A Document is an issue.
type Document struct {
	Number      int
	Title, Body string
}

// A Match is a likely duplicate. Scores compare only within one search.
type Match struct {
	Number int
	Score  float64
}

// An Index holds documents in memory. Searches may run together, but not with Put.
type Index struct {
	terms    map[string]int32 // places in postings
	postings [][]posting
	slots    map[int]int32 // places in docs, by number
	docs     []indexed
	length   float64 // of all documents
}

type posting struct {
	slot  int32
	count float32
}

type indexed struct {
	number int
	length float64
	terms  []int32 // to take its postings out again
}

// NewIndex returns an empty index.
func NewIndex() *Index { return &Index{terms: map[string]int32{}, slots: map[int]int32{}} }

// Put adds a document, or replaces the one with its number.
func (x *Index) Put(d Document) {
	slot, ok := x.slots[d.Number]
	if !ok {
		slot = int32(len(x.docs))
		x.slots[d.Number], x.docs = slot, append(x.docs, indexed{})
	}
	old := x.docs[slot]
	for _, id := range old.terms {
		x.postings[id] = slices.DeleteFunc(x.postings[id], func(p posting) bool { return p.slot == slot })
	}
	counts := d.counts()
	doc := indexed{number: d.Number, terms: make([]int32, 0, len(counts))}
	for term, count := range counts {
		id, ok := x.terms[term]
		if !ok {
			id = int32(len(x.postings))
			x.terms[term], x.postings = id, append(x.postings, nil)
		}
		x.postings[id] = append(x.postings[id], posting{slot, float32(count)})
		doc.terms, doc.length = append(doc.terms, id), doc.length+count
	}
	x.docs[slot], x.length = doc, x.length+doc.length-old.length
}

func (d Document) counts() map[string]float64 {
	counts := map[string]float64{}
	tokens(d.Title, func(term string) { counts[term] += titleWeight })
	tokens(d.Body[:min(len(d.Body), MaxBody)], func(term string) { counts[term]++ })
	return counts
}

// Search returns at most limit documents with a lower number than the query's, the likeliest first.
func (x *Index) Search(query Document, limit int) []Match {
	scores, mean := make([]float64, len(x.docs)), x.length/float64(len(x.docs))
	for _, term := range x.telling(query) {
		for _, p := range term.postings {
			count := float64(p.count)
			scores[p.slot] += term.weight * count * (k1 + 1) / (count + k1*(1-b+b*x.docs[p.slot].length/mean))
		}
	}
	var best []Match
	for slot, score := range scores {
		number := x.docs[slot].number
		if score == 0 || number >= query.Number {
			continue
		}
		m := Match{number, score}
		if i, _ := slices.BinarySearchFunc(best, m, likelier); i < limit {
			best = slices.Insert(best[:min(len(best), limit-1)], i, m)
		}
	}
	return best
}

func likelier(a, b Match) int { return cmp.Or(cmp.Compare(b.Score, a.Score), b.Number-a.Number) }

type weighted struct {
	term     string
	weight   float64
	postings []posting
}

// telling returns the query's weightiest terms among those that another document has.
// A template's words are in many documents, so they weigh little.
func (x *Index) telling(query Document) []weighted {
	self, isIndexed := x.slots[query.Number]
	var terms []weighted
	for term, count := range query.counts() {
		id, ok := x.terms[term]
		if !ok {
			continue
		}
		postings := x.postings[id]
		if len(postings) == 0 || len(postings) == 1 && isIndexed && postings[0].slot == self {
			continue
		}
		n := float64(len(postings))
		idf := math.Log(1 + (float64(len(x.docs))-n+0.5)/(n+0.5))
		terms = append(terms, weighted{term, idf * (1 + math.Log(count)), postings})
	}
	slices.SortFunc(terms, func(a, b weighted) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), strings.Compare(a.term, b.term))
	})
	return terms[:min(len(terms), queryTerms)]
}
