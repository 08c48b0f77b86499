package blobcache

import (
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
)

// ErrMismatch means that content is not the blob that its hash names.
var ErrMismatch = errors.New("content does not match its git hash")

// A Folder is the blobs of one repository. It is safe for concurrent use.
type Folder struct {
	cache   *Cache
	dir     string
	written atomic.Int64
}

// Close marks the repository as just used, and prunes the cache if it is full.
func (f *Folder) Close() {
	_ = os.Chtimes(f.dir, time.Time{}, time.Now()) // at worst the folder is pruned early
	if f.cache.release(f.dir, f.written.Load()) {
		f.cache.prune()
	}
}

// Has reports whether a blob is stored, without verifying it.
func (f *Folder) Has(hash string) bool {
	if !isHash(hash) {
		return false
	}
	_, err := os.Stat(filepath.Join(f.dir, hash))
	return err == nil
}

// Get returns a blob, or false if it is absent or corrupt. It removes a corrupt one.
func (f *Folder) Get(hash string) ([]byte, bool) {
	if !isHash(hash) {
		return nil, false
	}
	path := filepath.Join(f.dir, hash)
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, false
	}
	digest := newDigest(int64(len(content)))
	digest.Write(content)
	if hex.EncodeToString(digest.Sum(nil)) != hash {
		os.Remove(path)
		return nil, false
	}
	return content, true
}

// Put stores a blob of the given size, whole or not at all. It does not sync,
// since Get catches whatever a crash leaves behind.
func (f *Folder) Put(hash string, size int64, content io.Reader) error {
	temp, err := os.CreateTemp(f.dir, "partial-")
	if err != nil {
		return err
	}
	digest := newDigest(size)
	_, err = io.Copy(io.MultiWriter(temp, digest), io.LimitReader(content, size+1))
	err = errors.Join(err, temp.Close())
	if err == nil && hex.EncodeToString(digest.Sum(nil)) != hash {
		err = ErrMismatch
	}
	if err == nil {
		err = os.Rename(temp.Name(), filepath.Join(f.dir, hash))
	}
	if err != nil {
		os.Remove(temp.Name())
		return err
	}
	f.written.Add(onDisk(size))
	return nil
}

// newDigest starts git's hash of a blob.
func newDigest(size int64) hash.Hash {
	digest := sha1.New()
	fmt.Fprintf(digest, "blob %d\x00", size)
	return digest
}

// isHash keeps a name that a server sent from leading out of the folder.
func isHash(s string) bool {
	return len(s) == 2*sha1.Size && strings.Trim(s, "0123456789abcdef") == ""
}
