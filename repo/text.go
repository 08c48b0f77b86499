package repo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

// MaxText is the size in bytes past which a file is not read as text.
const MaxText = 2 << 20

// maxLinks bounds a chain of symbolic links.
const maxLinks = 8

// ErrNotText means that a file exists but has no text to give.
var ErrNotText = errors.New("not available as text")

// Read returns a file's text as UTF-8 with LF line ends. A symbolic link's
// text is its target. The error for a missing file is [fs.ErrNotExist].
func (s *Snapshot) Read(ctx context.Context, name string) (string, error) {
	entry, ok := s.Entry(name)
	switch {
	case entry.Mode == Submodule || !ok && s.inSubmodule(name):
		return "", fmt.Errorf("%s is %w: it belongs to a submodule", name, ErrNotText)
	case !ok:
		return "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	case entry.Size > MaxText:
		return "", fmt.Errorf("%s is %w: it is larger than %d MiB", name, ErrNotText, MaxText>>20)
	}
	var text string
	var found bool
	err := s.Scan(ctx, []Entry{entry}, func(_, content string) error {
		text, found = content, true
		return nil
	})
	if err == nil && !found {
		err = fmt.Errorf("%s is %w: it is binary", name, ErrNotText)
	}
	return text, err
}

// Scan visits those of the entries that are text, in order, fetching them in one go.
func (s *Snapshot) Scan(ctx context.Context, entries []Entry, visit func(path, text string) error) error {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.Mode == Submodule || e.Size > MaxText })
	if len(entries) == 0 {
		return nil
	}
	return s.source.Blobs(ctx, entries, func(e Entry, data []byte) error {
		if text, ok := decode(data); ok {
			return visit(e.Path, text)
		}
		return nil
	})
}

// Follow returns the file that name stands for, through symbolic links that
// stay inside the repository.
func (s *Snapshot) Follow(ctx context.Context, name string) (string, error) {
	for range maxLinks {
		if entry, _ := s.Entry(name); entry.Mode != Symlink {
			return name, nil
		}
		target, err := s.Read(ctx, name)
		if err != nil {
			return "", err
		}
		next := path.Join(path.Dir(name), target)
		if path.IsAbs(target) || !fs.ValidPath(next) {
			return "", fmt.Errorf("%s is %w: it links outside the repository", name, ErrNotText)
		}
		name = next
	}
	return "", fmt.Errorf("%s is %w: its links go round in a circle", name, ErrNotText)
}

// Without returns a snapshot that lacks the hidden files.
func (s *Snapshot) Without(hidden func(path string) bool) *Snapshot {
	entries := slices.DeleteFunc(slices.Clone(s.entries), func(e Entry) bool { return hidden(e.Path) })
	return &Snapshot{commit: s.commit, entries: entries, source: s.source}
}

func (s *Snapshot) inSubmodule(name string) bool {
	for dir := path.Dir(name); dir != "." && dir != "/"; dir = path.Dir(dir) {
		if entry, _ := s.Entry(dir); entry.Mode == Submodule {
			return true
		}
	}
	return false
}

// Lines splits text into lines, without their ends.
func Lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// decode returns data as UTF-8 with LF line ends, or false if it is binary.
func decode(data []byte) (string, bool) {
	if isUTF16(data) {
		// Decoders replace what they cannot read; they do not fail.
		data, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(data)
	}
	if isBinary(data) {
		return "", false
	}
	if !utf8.Valid(data) {
		data = decodeLegacy(data)
	}
	text := strings.TrimPrefix(string(data), "\ufeff")
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\x00", "\u2400"), true
}

// isUTF16 does not trust the byte order mark alone: a shell runs a plain script that starts with one.
func isUTF16(data []byte) bool {
	if !bytes.HasPrefix(data, []byte("\xff\xfe")) && !bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return false
	}
	ascii := 0
	for _, b := range data {
		if b != 0 && b < utf8.RuneSelf {
			ascii++
		}
	}
	return ascii*10 < len(data)*9
}

// isBinary overlooks a few stray bytes, or they would hide a file from review.
// It counts control characters, which are a tenth of compressed data.
func isBinary(data []byte) bool {
	if bytes.IndexByte(data, 0) < 0 {
		return false
	}
	valid, stray := utf8.Valid(data), 0
	for _, b := range data {
		if b == 0 || !valid && b < ' ' && (b < '\t' || b > '\r') {
			stray++
		}
	}
	const few = 4
	return stray > min(len(data)/20, few+len(data)/100)
}

func decodeLegacy(data []byte) []byte {
	text, _ := simplifiedchinese.GB18030.NewDecoder().Bytes(data)
	if bytes.ContainsRune(text, utf8.RuneError) {
		text, _ = charmap.Windows1252.NewDecoder().Bytes(data)
	}
	return text
}
