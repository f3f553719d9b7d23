-- +goose Up

-- What servers and people wrote. It stands beside the log, so that it can expire and be erased.
CREATE TABLE texts (
    network text COLLATE "C" NOT NULL REFERENCES networks ON DELETE CASCADE,
    -- The ID of the server, match or console line that it belongs to.
    subject text COLLATE "C" NOT NULL,
    name    text COLLATE "C" NOT NULL,
    kept_at timestamptz NOT NULL DEFAULT now(),
    body    text NOT NULL,
    PRIMARY KEY (network, subject, name)
);

-- The first crash with each stack trace, and the latest few.
CREATE TABLE crashes (
    network  text COLLATE "C" NOT NULL REFERENCES networks ON DELETE CASCADE,
    instance text COLLATE "C" NOT NULL,
    trace    text COLLATE "C" NOT NULL,
    -- Counts the crashes with this trace, from 1.
    number   integer NOT NULL,
    kept_at  timestamptz NOT NULL DEFAULT now(),
    document bytea NOT NULL,
    PRIMARY KEY (network, instance),
    UNIQUE (network, trace, number)
);
