-- +goose Up

-- The last name of each player that a proxy has reported. It is beside the log, so that it can be erased.
CREATE TABLE player_names (
    network text COLLATE "C" NOT NULL REFERENCES networks ON DELETE CASCADE,
    player  uuid NOT NULL,
    name    text NOT NULL,
    folded  text COLLATE "C" NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (network, player)
);

-- A name passes to another player once it is given up, and then means the one who was seen last.
CREATE INDEX player_names_by_name ON player_names (network, folded, seen_at DESC);
