package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGroupsWithoutFilesAreManagedFromTheCommandLine(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	s.up()
	refusal := func(args ...string) string {
		_, err := tryRun(append(args, "--data-dir", s.data)...)
		require.Error(t, err, args)
		return err.Error()
	}

	s.run("blueprints", "create", "Paper", "--software", "paper", "--minecraft", "1.21.4", "--java-option=-Da=b")
	assert.Contains(t, s.run("blueprints", "update", "paper", "--java", "25", "--json"), `"-Da=b"`, "a change keeps the other settings")
	created := s.run("groups", "create", "Sky_Shop", "--blueprint", "paper", "--max-memory", "2G",
		"--scaling-min", "1", "--scaling-max", "2", "--allow-hosts", "elsewhere")
	assert.Contains(t, created, "1 to 2 instances, growing at 75% full")
	assert.Contains(t, created, "only on elsewhere")
	assert.Contains(t, s.run("servers", "start", "Sky_Shop"), "sky-shop-2 is QUEUED")
	assert.Contains(t, refusal("servers", "start", "sky-shop"), "group sky-shop is at its maximum of 2 instances")
	assert.Contains(t, s.run("why", "sky-shop-1"), "no host that it may use is online")

	assert.Contains(t, s.run("groups", "update", "sky-shop", "--active=false", "--rename", "Market"), "disabled")
	assert.Contains(t, s.run("plugins", "add", "market", "http://127.0.0.1:1/files/Shop.jar?v=2"), "Shop")
	assert.Contains(t, s.run("plugins"), "sky-shop")
	s.run("plugins", "remove", "market", "shop")
	assert.NotContains(t, s.run("plugins"), "sky-shop")

	assert.Contains(t, s.run("groups", "create", "build", "--persistent", "--blueprint", "paper", "--active=false"),
		"1 instance, on the host where it first starts")
	assert.Contains(t, refusal("groups", "update", "build", "--scaling-max", "2"), "one server on one host")
	assert.Contains(t, refusal("groups", "update", "lobby", "--max-players", "2"), "groups/lobby.yml")
	assert.Contains(t, refusal("blueprints", "delete", "paper"), "still used by")
	s.run("groups", "delete", "build")
	s.run("groups", "delete", "market")
	s.run("blueprints", "delete", "paper")
	assert.NotContains(t, s.run("groups"), "sky-shop")
}
