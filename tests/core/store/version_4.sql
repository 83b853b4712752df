-- Follows version_3.sql, and adds what the fourth schema stores.
ALTER TABLE studies ADD COLUMN accuracy TEXT NOT NULL DEFAULT 'default';
UPDATE studies SET accuracy = 'fast';
PRAGMA user_version = 4;
