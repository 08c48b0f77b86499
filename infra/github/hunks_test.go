package github

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"harness/internal/forge"
)

func hunk(oldFirst, oldLast, newFirst, newLast int) forge.Hunk {
	return forge.Hunk{OldFirst: oldFirst, OldLast: oldLast, NewFirst: newFirst, NewLast: newLast}
}

var hunkTests = []struct {
	name, patch string
	want        []forge.Hunk
}{
	{"no patch", "", nil},
	{"two hunks", "@@ -1,2 +1,3 @@ func a() {\n x\n+y\n z\n@@ -9,2 +10 @@\n-x\n y", []forge.Hunk{hunk(1, 2, 1, 3), hunk(9, 10, 10, 10)}},
	{"a new file", "@@ -0,0 +1,2 @@\n+x\n+y", []forge.Hunk{hunk(0, -1, 1, 2)}},
	{"a deleted file", "@@ -1 +0,0 @@\n-x\n\\ No newline at end of file", []forge.Hunk{hunk(1, 1, 0, -1)}},
	{"a patch of a patch", "@@ -1 +1,2 @@\n @@ -5 +5 @@\n+x\r@@ -7 +7 @@", []forge.Hunk{hunk(1, 1, 1, 2)}},
	{"a number out of range", "@@ -1,99999999999999999999 +1 @@", nil},
}

func TestParseHunks(t *testing.T) {
	for _, test := range hunkTests {
		if diff := cmp.Diff(test.want, parseHunks(test.patch)); diff != "" {
			t.Errorf("%s: %s", test.name, diff)
		}
	}
}

func FuzzParseHunks(f *testing.F) {
	for _, test := range hunkTests {
		f.Add(test.patch)
	}
	f.Fuzz(func(t *testing.T, patch string) {
		hunks := parseHunks(patch)
		var headers strings.Builder
		for _, h := range hunks {
			fmt.Fprintf(&headers, "@@ -%d,%d +%d,%d @@\n", h.OldFirst, h.OldLast-h.OldFirst+1, h.NewFirst, h.NewLast-h.NewFirst+1)
		}
		if diff := cmp.Diff(hunks, parseHunks(headers.String())); diff != "" {
			t.Errorf("the hunks do not survive printing: %s", diff)
		}
		if got := parseHunks("+" + strings.ReplaceAll(patch, "\n", "\n+")); got != nil {
			t.Errorf("added lines were read as the hunks %v", got)
		}
	})
}
