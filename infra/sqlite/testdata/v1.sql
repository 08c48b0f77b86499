-- A version 1 database, as text. Every later version must open it: never edit it.
PRAGMA application_id = 1752329843;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE items (
	dir     TEXT NOT NULL, -- the key up to and including its last slash
	name    TEXT NOT NULL,
	version INTEGER NOT NULL,
	expires INTEGER,       -- NULL for never
	value   BLOB,          -- last, so that the other columns are read without it
	UNIQUE (dir, name)
) STRICT;
INSERT INTO "items" VALUES('pull/','1',3,NULL,X'7B7D');
INSERT INTO "items" VALUES('pull/','中文',1,7258118400000000,X'00FF');
INSERT INTO "items" VALUES('pull/','expired',2,1700000000000000,NULL);
CREATE TABLE messages (
	id     INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused: a late Ack must not hit another message
	job    TEXT NOT NULL,
	tenant TEXT NOT NULL,
	urgent INTEGER NOT NULL,
	due    INTEGER NOT NULL -- 0 once it is ready to be received
) STRICT;
INSERT INTO "messages" VALUES(1,'a1','a',0,0);
INSERT INTO "messages" VALUES(2,'a2','a',1,1700000000000000);
INSERT INTO "messages" VALUES(3,'b1','b',0,0);
INSERT INTO "messages" VALUES(4,'b2','b',0,7258118400000000);
CREATE TABLE tenants (
	name  TEXT PRIMARY KEY,
	turn  INTEGER NOT NULL DEFAULT 0, -- higher for one served more recently
	ready INTEGER NOT NULL            -- its ready messages, counted by the triggers
) STRICT;
INSERT INTO "tenants" VALUES('a',1,1);
INSERT INTO "tenants" VALUES('b',0,1);
CREATE INDEX items_expires ON items (expires) WHERE expires IS NOT NULL;
CREATE INDEX messages_due ON messages (due);
CREATE INDEX messages_ready ON messages (tenant, urgent DESC, id) WHERE due = 0;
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
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('messages',4);
COMMIT;
