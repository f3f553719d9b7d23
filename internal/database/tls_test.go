package database

import (
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTLSToAnotherMachineIsNotLeftToChance(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	for url, allowed := range map[string]bool{
		"postgres://me@127.0.0.1/db":                             true,
		"postgres://me@localhost,[::1]/db":                       true,
		"postgres:///db?host=/run/postgresql":                    true,
		"postgres://me@db.example/db?sslmode=verify-full":        true,
		"postgres://me@a.example,b.example/db?sslmode=disable":   true,
		"postgres://me@db.example/db":                            false,
		"postgres://me@localhost,db.example/db":                  false,
		"host=db.example user=me password=hunter2 sslmode=allow": false,
	} {
		config, err := pgconn.ParseConfig(url)
		require.NoError(t, err)
		if err := checkTLS(config); allowed {
			assert.NoError(t, err, url)
		} else if assert.ErrorContains(t, err, "sslmode=verify-full", url) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}
