-- +goose Up

-- Which table of which PostgreSQL held the row at the last claim. A dump carries that into another, which shows the restore.
ALTER TABLE log_heads ADD claimed_in text NOT NULL DEFAULT '';
