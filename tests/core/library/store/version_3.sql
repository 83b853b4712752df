-- Follows version_2.sql, and adds what the third schema stores.
ALTER TABLE studies ADD COLUMN toolchain TEXT NOT NULL DEFAULT '';
ALTER TABLE studies ADD COLUMN origin TEXT NOT NULL DEFAULT '';
ALTER TABLE studies ADD COLUMN format TEXT NOT NULL DEFAULT '';
ALTER TABLE studies ADD COLUMN workload TEXT NOT NULL DEFAULT '';
ALTER TABLE studies ADD COLUMN tags TEXT NOT NULL DEFAULT '';
ALTER TABLE studies ADD COLUMN deleted INTEGER NOT NULL DEFAULT 0;
CREATE INDEX studies_by_fingerprint ON studies (fingerprint);
CREATE INDEX studies_by_space ON studies (space);
CREATE INDEX studies_by_parent ON studies (parent);
ALTER TABLE artefacts ADD COLUMN image BLOB NOT NULL DEFAULT x'';
CREATE TABLE records (
  study INTEGER NOT NULL REFERENCES studies ON DELETE CASCADE,
  number INTEGER NOT NULL,
  hash INTEGER NOT NULL,
  line TEXT NOT NULL
);
CREATE UNIQUE INDEX records_by_trial ON records (study, number, hash);
UPDATE studies SET toolchain = 'CUDA 13.0', origin = '/logs/a.log', format = 'autotvm', workload = 'dense m=1 n=2 k=3',
  tags = 'old release';
UPDATE artefacts SET image = x'00ff';
INSERT INTO records VALUES (1, 2, -5, '{"v": 0.1}');
PRAGMA user_version = 3;
