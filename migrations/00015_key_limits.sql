-- +goose Up

-- The groups to which a builder's key is limited, and when a key stops working.
ALTER TABLE network_keys ADD COLUMN group_ids text[], ADD COLUMN expires_at timestamptz;
