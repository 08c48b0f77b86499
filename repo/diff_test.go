package repo

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// apply rebuilds the new side from the old one and the hunks, checking every line number on the way.
func apply(t *testing.T, before []string, hunks []Hunk) []string {
	var after []string
	next := 0
	for _, hunk := range hunks {
		for _, line := range hunk {
			if line.Old > 0 {
				after = append(after, before[next:line.Old-1]...)
				next = line.Old
				if before[line.Old-1] != line.Text {
					t.Fatalf("old line %d is %q, not %q", line.Old, before[line.Old-1], line.Text)
				}
			}
			if line.New > 0 {
				if after = append(after, line.Text); len(after) != line.New {
					t.Fatalf("%q is new line %d, not %d", line.Text, len(after), line.New)
				}
			}
		}
	}
	return append(after, before[next:]...)
}

func FuzzDiffRebuildsTheNewSide(f *testing.F) {
	f.Add("", "a")
	f.Add("abc", "")
	f.Add("abcdefghijklmnopq", "abXdefghijklmnoYq")
	f.Add("aaaabaaaaaaaaaab", "aaaacaaaaaaaaaac@")
	f.Add("@-+ \\", "+-@\n\n")
	f.Fuzz(func(t *testing.T, a, b string) {
		lines := func(s string) []string { return Lines(strings.Join(strings.Split(s, ""), "\n")) }
		before, after := lines(a), lines(b)
		if got := apply(t, before, diff(before, after)); !slices.Equal(got, after) {
			t.Fatalf("got %q, want %q", got, after)
		}
	})
}

func TestDiffShowsOnlyWhatChanged(t *testing.T) {
	tests := map[string]struct {
		line  func(int) string
		every int
	}{
		"thousands of edits among unique lines": {func(i int) string { return fmt.Sprint("line ", i) }, 10},
		"distant edits among repeated lines":    {func(i int) string { return fmt.Sprint("row ", i%2) }, 5000},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			var before, after []string
			for i := range 20_000 {
				before, after = append(before, tt.line(i)), append(after, tt.line(i))
				if i%tt.every == 0 {
					after[i] = "edited"
				}
			}
			added, removed := File{Hunks: diff(before, after)}.Count()
			if want := 20_000 / tt.every; added != want || removed != want {
				t.Errorf("+%d -%d, want %d of each", added, removed, want)
			}
		})
	}
}

func FuzzDecodeGivesValidText(f *testing.F) {
	for _, seed := range []string{"a\r\n", "\xff\xfea\x00", "\xc4\xe3\xba\xc3", "caf\xe9 ", "\x00\x01"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, _ := decode(data); !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			t.Fatalf("decode(%q) = %q", data, text)
		}
	})
}

func FuzzAttributesStayInTheirFolder(f *testing.F) {
	f.Add("*.go linguist-generated\n/a/** -linguist-vendored\n../* linguist-vendored=true\n[ linguist-generated")
	f.Fuzz(func(t *testing.T, text string) {
		for _, a := range parseAttributes("sub/", text) {
			a.matches("sub/a/b.go")
			if a.matches("main.go") {
				t.Fatalf("%+v matches outside its folder", a)
			}
		}
	})
}
