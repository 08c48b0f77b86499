package blobcache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const hello, helloHash = "hello\n", "ce013625030ba8dba906f756967f9e9ca394464a" // from git hash-object

func open(t *testing.T, c *Cache, repository int64) *Folder {
	t.Helper()
	f, err := c.Open(repository)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func putHello(t *testing.T, f *Folder) *Folder {
	t.Helper()
	if err := f.Put(helloHash, int64(len(hello)), strings.NewReader(hello)); err != nil {
		t.Fatal(err)
	}
	return f
}

func wantNames(t *testing.T, dir string, want ...string) {
	t.Helper()
	if got, _ := fs.Glob(os.DirFS(dir), "*"); !slices.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestBlobsArePrivateToTheUserAndTheRepository(t *testing.T) {
	c := New(filepath.Join(t.TempDir(), "blobs"), 1<<20)
	f := putHello(t, open(t, c, 1))
	if got, ok := f.Get(helloHash); !ok || string(got) != hello {
		t.Errorf("got %q, %t", got, ok)
	}
	for _, path := range []string{c.dir, f.dir, filepath.Join(f.dir, helloHash)} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	other := open(t, c, 2)
	for _, name := range []string{helloHash, "../1/" + helloHash, ""} {
		if _, ok := other.Get(name); ok || other.Has(name) {
			t.Errorf("another repository found %q", name)
		}
	}
	wantNames(t, f.dir, helloHash)
}

func TestWrongContentLeavesNothing(t *testing.T) {
	f := open(t, New(t.TempDir(), 1<<20), 1)
	for _, content := range []string{"", "hello", "jello\n", hello + "more"} {
		if err := f.Put(helloHash, int64(len(hello)), strings.NewReader(content)); !errors.Is(err, ErrMismatch) {
			t.Errorf("%q: got %v", content, err)
		}
	}
	wantNames(t, f.dir)
}

func TestPruning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		earlier := New(dir, 4*4096)
		for repository := range int64(4) {
			time.Sleep(time.Second)
			putHello(t, open(t, earlier, repository)).Close()
		}
		wantNames(t, dir, "0", "1", "2", "3")

		c := New(dir, 4*4096) // as after a restart
		defer open(t, c, 0).Close()
		time.Sleep(time.Second)
		open(t, c, 1).Close()
		time.Sleep(time.Second)
		putHello(t, open(t, c, 4)).Close()
		wantNames(t, dir, "0", "1", "4") // open, lately read, lately written
	})
}

func TestTheDiskIsWalkedOnlyAtFirstAndWhenFull(t *testing.T) {
	c := New(t.TempDir(), 2*4096)
	for i, step := range []struct {
		written int64
		walks   bool
	}{{0, false}, {4096, true}, {4096, false}, {4096, false}, {0, false}, {4096, true}} {
		walks := c.release(open(t, c, 1).dir, step.written)
		if walks != step.walks {
			t.Errorf("step %d walks: %t", i, walks)
		}
		if walks {
			c.prune()
		}
	}
}
