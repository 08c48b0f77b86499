package cilog

import (
	"regexp"
	"strings"
)

// A kind is what a line says about the failure.
type kind uint8

const (
	plain   kind = iota
	hint         // has a word that errors use
	failure      // has the form of a tool's error, or names a failed test
	opened       // starts a step
	passed       // ends a step that succeeded
	exited       // ends a step that failed
)

var (
	hintWords = []string{"error", "err!", "fail", "fatal", "exception", "panic", "traceback", "assert", "not ok", "expected", "timed out", "not found", "cannot", "could not", "unable to", "denied", "✗", "✖", "✘", "●"}
	failures  = regexp.MustCompile(`(?i:\b(?:error|fatal)(?:\[\w+\]| \w+\d)?:|\[error\])|\w(?:Error|Exception):|\bFAIL(?:ED|URE)?\b|^panic:|^not ok|^Traceback|ERR!|Failure:|^\s*[✗✖✘●]`)
)

func classify(text string) kind {
	switch {
	case strings.HasPrefix(text, "##[group]Run "), text == "Post job cleanup.":
		return opened
	case strings.HasPrefix(text, "##[error]Process completed"):
		return exited
	case strings.HasPrefix(text, `The command "`) && strings.HasSuffix(text, "exited with 0."):
		return passed
	case strings.HasPrefix(text, `The command "`) && strings.Contains(text, "exited with "):
		return exited
	}
	lower := strings.ToLower(text)
	for _, word := range hintWords {
		if strings.Contains(lower, word) {
			if failures.MatchString(text) {
				return failure
			}
			return hint
		}
	}
	return plain
}
