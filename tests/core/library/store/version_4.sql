-- Follows version_3.sql, and adds what the fourth schema stores.
ALTER TABLE studies ADD COLUMN accuracy TEXT NOT NULL DEFAULT 'default';
ALTER TABLE studies ADD COLUMN vendor_ci_s REAL NOT NULL DEFAULT 0;
ALTER TABLE studies ADD COLUMN busy INTEGER NOT NULL DEFAULT 0;
ALTER TABLE studies ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
CREATE TABLE texts (
  id INTEGER PRIMARY KEY,
  hash TEXT NOT NULL,
  content BLOB NOT NULL
);
CREATE INDEX texts_by_hash ON texts (hash);
CREATE TABLE sources (
  study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
  path TEXT NOT NULL,
  text INTEGER NOT NULL REFERENCES texts,
  bytes INTEGER NOT NULL,
  PRIMARY KEY (study, path)
) WITHOUT ROWID;
CREATE INDEX sources_by_text ON sources (text);
INSERT INTO texts VALUES (7, 'af63dc4c8601ec8c', CAST('a' AS BLOB));
INSERT INTO sources VALUES (1, '/kernels/f.cu', 7, 1), (1, '/kernels/x.npy', 7, 640);
UPDATE studies SET accuracy = 'fast';
PRAGMA user_version = 4;
