-- +goose Up

ALTER TABLE installation ADD recovery_key_shown boolean NOT NULL DEFAULT false;

-- One row for each place that has backups of a world. The empty world is the installation itself.
CREATE TABLE backup_repositories (
    network     text COLLATE "C" NOT NULL REFERENCES networks ON DELETE CASCADE,
    world       text COLLATE "C" NOT NULL,
    place       text COLLATE "C" NOT NULL,
    place_name  text NOT NULL,
    -- The hosts that were on the place's machine when they last saved or fetched the world.
    near_hosts  text[],
    -- checked_at is the saved_at that was last checked, and tidied_at the last daily check and pruning.
    saved_at    timestamptz NOT NULL DEFAULT 'epoch',
    checked_at  timestamptz NOT NULL DEFAULT 'epoch',
    tidied_at   timestamptz NOT NULL DEFAULT now(),
    -- The packs from before this time, by the place's own clock, have been read back.
    read_up_to  timestamptz NOT NULL DEFAULT 'epoch',
    verified    text[],
    damaged     text[],
    -- The damage that no later backup has made up for.
    problem     text NOT NULL DEFAULT '',
    PRIMARY KEY (network, world, place)
);
