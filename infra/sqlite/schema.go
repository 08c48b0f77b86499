package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// applicationID, "hrns" in ASCII, tells our files from other SQLite databases.
const applicationID = 0x68726e73

var errForeign = errors.New("not a harness database: move it away or choose another path")

// migrations[i] takes the schema from version i to i+1. Append; never edit.
// Times are Unix microseconds.
var migrations = []string{`
CREATE TABLE items (
	dir     TEXT NOT NULL, -- the key up to and including its last slash
	name    TEXT NOT NULL,
	version INTEGER NOT NULL,
	expires INTEGER,       -- NULL for never
	value   BLOB,          -- last, so that the other columns are read without it
	UNIQUE (dir, name)
) STRICT;
CREATE INDEX items_expires ON items (expires) WHERE expires IS NOT NULL;

CREATE TABLE messages (
	id     INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused: a late Ack must not hit another message
	job    TEXT NOT NULL,
	tenant TEXT NOT NULL,
	urgent INTEGER NOT NULL,
	due    INTEGER NOT NULL -- 0 once it is ready to be received
) STRICT;
CREATE INDEX messages_due ON messages (due);
CREATE INDEX messages_ready ON messages (tenant, urgent DESC, id) WHERE due = 0;

CREATE TABLE tenants (
	name  TEXT PRIMARY KEY,
	turn  INTEGER NOT NULL DEFAULT 0, -- higher for one served more recently
	ready INTEGER NOT NULL            -- its ready messages, counted by the triggers
) STRICT;
CREATE INDEX tenants_turn ON tenants (turn);
CREATE INDEX tenants_ready ON tenants (turn) WHERE ready > 0;

CREATE TRIGGER message_sent AFTER INSERT ON messages BEGIN
	INSERT INTO tenants (name, ready) VALUES (new.tenant, new.due = 0)
	ON CONFLICT DO UPDATE SET ready = ready + excluded.ready;
END;
CREATE TRIGGER message_moved AFTER UPDATE OF due ON messages BEGIN
	UPDATE tenants SET ready = ready + (new.due = 0) - (old.due = 0) WHERE name = new.tenant;
END;
CREATE TRIGGER message_removed AFTER DELETE ON messages WHEN old.due = 0 BEGIN
	UPDATE tenants SET ready = ready - 1 WHERE name = old.tenant;
END;
`}

// versionQuery reads, at one instant, what says whose file this is.
const versionQuery = `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
	FROM pragma_application_id, pragma_user_version`

// setUp makes a file ready for use. It writes nothing to one that it refuses,
// and takes no write lock on one that is up to date.
func setUp(ctx context.Context, db *sql.DB) error {
	version, err := scanVersion(db.QueryRowContext(ctx, versionQuery))
	if err != nil {
		return err
	}
	if err := useWAL(ctx, db); err != nil {
		return err
	}
	if version == len(migrations) {
		return nil
	}
	return transact(ctx, db, func(tx *sql.Tx) error { return migrate(ctx, tx) })
}

func scanVersion(row *sql.Row) (int, error) {
	var id, version, objects int
	switch err := row.Scan(&id, &version, &objects); {
	case hasCode(err, codes.SQLITE_NOTADB):
		return 0, errForeign
	case err != nil:
		return 0, err
	case id == 0 && version == 0 && objects == 0:
		return 0, nil
	case id != applicationID || version < 0:
		return 0, errForeign
	case version > len(migrations):
		return 0, fmt.Errorf("its schema is version %d and this harness knows only %d: upgrade harness", version, len(migrations))
	}
	return version, nil
}

// useWAL lets readers work beside the writer. SQLite skips the busy handler
// when two processes make this switch at once, so it is retried here.
func useWAL(ctx context.Context, db *sql.DB) error {
	for deadline := time.Now().Add(busyTimeout); ; time.Sleep(5 * time.Millisecond) {
		_, err := db.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
		if !hasCode(err, codes.SQLITE_BUSY) || time.Now().After(deadline) {
			return err
		}
	}
}

func migrate(ctx context.Context, tx *sql.Tx) error {
	// Another process may have migrated while this one waited for the lock.
	version, err := scanVersion(tx.QueryRowContext(ctx, versionQuery))
	if err != nil {
		return err
	}
	for ; version < len(migrations); version++ {
		if _, err := tx.ExecContext(ctx, migrations[version]); err != nil {
			return fmt.Errorf("migrate to version %d: %w", version+1, err)
		}
	}
	_, err = tx.ExecContext(ctx, fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = %d`, applicationID, version))
	return err
}

func hasCode(err error, code int) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code()&0xff == code // the high bits only refine it
}
