package models

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"harness/agent"
)

// The two names of the output cap on chat completions.
const (
	maxTokens           = "max_tokens"
	maxCompletionTokens = "max_completion_tokens"
)

// The fields that a request can do without.
const (
	fieldStore        = "store"
	fieldInclude      = "include"
	fieldCacheControl = "cache_control"
)

// A dialect is what one model accepts of its wire format. It is never changed
// in place, so calls can share it.
type dialect struct {
	optional    []string // the optional fields to send
	outputField string   // empty where the format has only one
	renamed     bool     // outputField is already the second choice
	outputLimit int      // the highest cap that the model takes; 0 until it says
}

func newDialect(api, outputField string) *dialect {
	switch api {
	case apiResponses:
		return &dialect{optional: []string{fieldStore, fieldInclude}}
	case apiMessages:
		return &dialect{optional: []string{fieldCacheControl}}
	}
	return &dialect{outputField: outputField}
}

func (d *dialect) sends(field string) bool { return slices.Contains(d.optional, field) }

var (
	unsupported = regexp.MustCompile(`unsupported|not supported|not support|unknown|unrecognized|unexpected|not permitted|not allowed|instead`)
	outputCap   = regexp.MustCompile(`max_?(completion_?|output_?)?tokens`)
	upperBound  = regexp.MustCompile(`(?:at most|less than or equal to|maximum (?:value )?(?:is|of)|<=|\d >|\[1,)\W*(\d+)`)
	word        = regexp.MustCompile(`\w+`)
)

// adjusted returns the dialect that avoids refusal, or nil if there is none.
// sentCap is the output cap of the refused request. Each adjustment can be
// made only once, which bounds the retries.
func (d *dialect) adjusted(refusal *apiError, sentCap int) *dialect {
	if refusal.status != http.StatusBadRequest && refusal.status != http.StatusUnprocessableEntity || refusal.kind(false) != agent.Rejected {
		return nil
	}
	next := *d
	text := strings.ToLower(refusal.param + " " + refusal.message)
	if bound := upperBound.FindStringSubmatch(text); bound != nil && outputCap.MatchString(text) && d.outputLimit == 0 {
		if limit, err := strconv.Atoi(bound[1]); err == nil && 0 < limit && limit < sentCap {
			next.outputLimit = limit
			return &next
		}
	}
	// A mere mention is not enough: without `store: false` the vendor keeps the code.
	if !unsupported.MatchString(text) {
		return nil
	}
	words := word.FindAllString(text, -1)
	for i, field := range d.optional {
		if slices.Contains(words, field) {
			next.optional = slices.Delete(slices.Clone(d.optional), i, i+1)
			return &next
		}
	}
	if d.outputField == "" || d.renamed || !outputCap.MatchString(text) {
		return nil
	}
	next.outputField, next.renamed = maxTokens, true
	if d.outputField == maxTokens {
		next.outputField = maxCompletionTokens
	}
	return &next
}
