-- +goose Up

-- The names that the player had before, newest first, so that text which has one of them can be erased.
ALTER TABLE player_names ADD COLUMN earlier text[] NOT NULL DEFAULT '{}';
