package sqlite

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"harness/internal/queue"
	"harness/internal/store"
)

// load makes a database from SQL text.
func load(t *testing.T, script string) string {
	t.Helper()
	path := tempPath(t)
	db, err := sql.Open("sqlite", path)
	check(t, err)
	_, err = db.ExecContext(t.Context(), script)
	check(t, errors.Join(err, db.Close()))
	return path
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func TestOpenCreates(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix file names and modes")
	}
	dir := filepath.Join(t.TempDir(), "new", "数据 ?#%20")
	db := openAt(t, filepath.Join(dir, "db"))
	for name, want := range map[string]os.FileMode{".": 0o700, "db": 0o600, "db-wal": 0o600, "db-shm": 0o600} {
		info, err := os.Stat(filepath.Join(dir, name))
		check(t, err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%s has mode %v, want %v", name, got, want)
		}
	}
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "1", "busy_timeout": "10000"} {
		if got := value(t, db.writer.db, "PRAGMA "+pragma); got != want {
			t.Errorf("%s = %s, want %s", pragma, got, want)
		}
	}
}

func TestOpenRefuses(t *testing.T) {
	file := func(content string) string {
		path := tempPath(t)
		check(t, os.WriteFile(path, []byte(content), 0o600))
		return path
	}
	v1 := string(read(t, "testdata/v1.sql"))
	for _, tc := range []struct{ name, path, want string }{
		{"one byte", file("\n"), "not a harness database"},
		{"text", file(strings.Repeat("notes\n", 2000)), "not a harness database"},
		{"another program's", load(t, `CREATE TABLE photos (id)`), "not a harness database"},
		{"newer", load(t, v1+`PRAGMA user_version = 999`), "upgrade harness"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			before := read(t, tc.path)
			if _, err := Open(t.Context(), tc.path); err == nil || !strings.Contains(err.Error(), tc.want) {
				t.Errorf("Open = %v, want %q", err, tc.want)
			}
			files, err := os.ReadDir(filepath.Dir(tc.path))
			if err != nil || len(files) != 1 || !bytes.Equal(before, read(t, tc.path)) {
				t.Errorf("the file or its folder changed: %v, %v", files, err)
			}
		})
	}
}

func TestVersion1OpensWhole(t *testing.T) {
	db, ctx := openAt(t, load(t, string(read(t, "testdata/v1.sql")))), t.Context()
	const schema = `SELECT group_concat(sql, char(10) ORDER BY name) FROM sqlite_schema`
	if diff := cmp.Diff(value(t, openAt(t, tempPath(t)).reader.db, schema), value(t, db.reader.db, schema)); diff != "" {
		t.Errorf("schema (-new +migrated); was a migration edited?\n%s", diff)
	}
	items, err := db.List(ctx, "pull")
	check(t, err)
	if diff := cmp.Diff([]store.Item{
		{Key: "pull/1", Value: []byte("{}"), Version: 3},
		{Key: "pull/中文", Value: []byte{0, 0xff}, Version: 1, Expires: time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)},
	}, items); diff != "" {
		t.Errorf("items (-want +got):\n%s", diff)
	}
	if n, err := db.Waiting(ctx); n != 3 || err != nil {
		t.Fatalf("Waiting = %d, %v; want 3", n, err)
	}
	for _, want := range []queue.Message{{Job: "b1", Tenant: "b"}, {Job: "a2", Tenant: "a", Urgent: true}, {Job: "a1", Tenant: "a"}} {
		if d, err := db.Receive(ctx, time.Hour); d.Message != want || err != nil {
			t.Errorf("Receive = %+v, %v; want %+v", d, err, want)
		}
	}
}

func TestFailedMigrationChangesNothing(t *testing.T) {
	path, released := load(t, string(read(t, "testdata/v1.sql"))), migrations
	t.Cleanup(func() { migrations = released })
	const step = `CREATE TABLE extra (id)`
	migrations = slices.Concat(released, []string{step, `nonsense`})
	if _, err := Open(t.Context(), path); err == nil {
		t.Fatal("Open succeeded")
	}
	migrations = slices.Concat(released, []string{step})
	openAt(t, path) // fails if the first try left its table
	openAt(t, path) // fails if the step runs twice
}
