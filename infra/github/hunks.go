package github

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"

	gh "github.com/google/go-github/v62/github"

	"harness/internal/forge"
)

// Hunks returns, by file name, the lines of a pull request that take comments.
// A file that GitHub shows no patch for (binary, too large, only renamed, or
// past the 3,000th) has none.
func (r *Repo) Hunks(ctx context.Context, number int) (map[string][]forge.Hunk, error) {
	type file struct {
		name  string
		hunks []forge.Hunk
	}
	files, err := collect(func(page gh.ListOptions) ([]*gh.CommitFile, *gh.Response, error) {
		return r.rest().PullRequests.ListFiles(ctx, r.owner, r.name, number, &page)
	}, func(f *gh.CommitFile) (file, bool) {
		hunks := parseHunks(f.GetPatch())
		return file{f.GetFilename(), hunks}, len(hunks) > 0
	})
	if err != nil {
		return nil, err
	}
	byName := make(map[string][]forge.Hunk, len(files))
	for _, f := range files {
		byName[f.name] = append(byName[f.name], f.hunks...)
	}
	return byName, nil
}

// Nine digits cannot overflow, even when two numbers are added.
var hunkHeader = regexp.MustCompile(`^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@`)

// parseHunks reads a patch's headers. A line of content never looks like one,
// because it starts with a space, a plus or a minus.
func parseHunks(patch string) []forge.Hunk {
	var hunks []forge.Hunk
	for line := range strings.Lines(patch) {
		if m := hunkHeader.FindStringSubmatch(line); m != nil {
			var h forge.Hunk
			h.OldFirst, h.OldLast = lineRange(m[1], m[2])
			h.NewFirst, h.NewLast = lineRange(m[3], m[4])
			hunks = append(hunks, h)
		}
	}
	return hunks
}

func lineRange(start, count string) (first, last int) {
	first, _ = strconv.Atoi(start)
	lines, _ := strconv.Atoi(cmp.Or(count, "1"))
	return first, first + lines - 1
}
