-- +goose Up

-- Old segments of the log, each compressed into one row in place of its rows in events.
CREATE TABLE log_packs (
    network   text COLLATE "C" NOT NULL REFERENCES networks ON DELETE CASCADE,
    segment   bigint NOT NULL,
    last_time timestamptz NOT NULL,
    records   bytea NOT NULL,
    PRIMARY KEY (network, segment)
);
ALTER TABLE log_packs ALTER records SET STORAGE EXTERNAL;

-- A Bloom filter for each volume of segments. It is cut into parts by term, so that a search reads little of it.
CREATE TABLE log_volumes (
    network text COLLATE "C" NOT NULL REFERENCES networks ON DELETE CASCADE,
    part    integer NOT NULL,
    volume  bigint NOT NULL,
    bits    integer NOT NULL,
    filter  bytea NOT NULL,
    PRIMARY KEY (network, part, volume)
);
ALTER TABLE log_volumes ALTER filter SET STORAGE PLAIN;
