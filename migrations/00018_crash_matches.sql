-- +goose Up

-- The matches whose servers had crashed with this trace so far, newest first. They outlast the rows of those crashes.
ALTER TABLE crashes ADD COLUMN matches text[] NOT NULL DEFAULT '{}';
