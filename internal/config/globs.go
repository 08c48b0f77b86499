package config

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Globs are path patterns, read as in .gitignore: one with no slash but at its
// end matches at any depth, and one that matches a folder matches all in it.
type Globs []string

// Match reports whether any pattern matches the path.
func (g Globs) Match(path string) bool {
	return slices.ContainsFunc(g, func(pattern string) bool {
		pattern = strings.TrimSuffix(pattern, "/")
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
		return doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(pattern+"/**", path)
	})
}
