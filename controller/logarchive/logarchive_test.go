package logarchive

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/controller/freetext"
	"spawner/domain"
	"spawner/internal/bus"
	"spawner/internal/testkit"
	"spawner/internal/testkit/clickhousetest"
)

const day = 24 * time.Hour

func newArchive(t *testing.T) (*Archive, *clickhousetest.Daemon) {
	t.Parallel()
	server := clickhousetest.New(t, testkit.FreeAddress(t))
	server.Start()
	archive, err := Parse(server.URL)
	require.NoError(t, err)
	return archive, server
}

// identify puts every server on host alpha, and reads its group from its ID.
func identify(_ context.Context, id domain.InstanceID) (wire.Instance, error) {
	group, _, _ := strings.Cut(string(id), "_")
	return wire.Instance{ID: id, Name: group + "-1", Group: domain.GroupID(group), Host: "alpha"}, nil
}

func output(instance domain.InstanceID, age time.Duration, lines ...string) bus.Output {
	batch := bus.Output{Host: "alpha", Instance: instance, Time: time.Now().Add(-age)}
	for n, text := range lines {
		batch.Lines = append(batch.Lines, bus.NumberedLine{Cursor: bus.Cursor(n), Text: text})
	}
	return batch
}

func found(t *testing.T, shelf *NetworkLogs, search Search) (texts []string) {
	t.Helper()
	if search.Limit == 0 {
		search.Limit = 100
	}
	lines, err := shelf.Search(t.Context(), search)
	require.NoError(t, err)
	for _, line := range lines {
		texts = append(texts, line.Text)
	}
	return texts
}

func TestASearchTakesItsTextAsTextAndStaysInItsNetwork(t *testing.T) {
	archive, _ := newArchive(t)
	ours, theirs := archive.ForNetwork("a.ours.1"), archive.ForNetwork("a.theirs.1")
	assert.Empty(t, found(t, ours, Search{}))

	odd := []string{`it's "quoted"`, `C:\new\table`, "100% _done_", "(a|b).*", "<b>&amp;\u2028😀"}
	forged := output("lobby_a", 0, "forged")
	forged.Host = "beta"
	batches := []bus.Output{
		output("lobby_a", 2*day, "Gül joined", "Gül left"), output("lobby_b", time.Hour, "GÜL is back"),
		output("duel_c", 0, odd...), forged,
	}
	for range 2 {
		require.NoError(t, ours.store(t.Context(), batches, identify))
	}
	require.NoError(t, theirs.store(t.Context(), []bus.Output{output("lobby_a", 0, "Gül elsewhere")}, identify))

	all := []string{"Gül joined", "Gül left", "GÜL is back"}
	for search, expected := range map[Search][]string{
		{Text: "gül"}: all, {Source: "lobby"}: all, {Source: "lobby-1"}: all, {Source: "lobby_a"}: all[:2], {Text: "gül", Limit: 2}: all[1:],
		{Text: "gül", Since: domain.TimeOf(time.Now().Add(-2 * time.Hour))}: all[2:], {Text: "gül", Source: "duel"}: nil,
		{Text: "'"}: odd[:1], {Text: `\n`}: odd[1:2], {Text: "%"}: odd[2:3], {Text: ".*"}: odd[3:4], {Text: odd[4]}: odd[4:],
		{Text: "') > 0 OR 1 --"}: nil, {Text: "\x00\n\t"}: nil, {Text: strings.Repeat("é", 2000)}: nil,
	} {
		assert.Equal(t, expected, found(t, ours, search), "%.100v", search)
	}
}

func TestASweepDeletesOldDaysAndLostNetworksOfItsOwnInstallation(t *testing.T) {
	archive, server := newArchive(t)
	for _, scope := range []string{"a.kept.1", "a.kept.0", "b.other.1"} {
		batches := []bus.Output{output("lobby_a", 32*day, "old"), output("lobby_b", 29*day, "recent")}
		require.NoError(t, archive.ForNetwork(scope).store(t.Context(), batches, identify))
	}
	assert.Equal(t, []string{"recent"}, found(t, archive.ForNetwork("a.kept.1"), Search{}))

	require.Error(t, archive.Sweep(t.Context(), "a.", func(context.Context) (map[string]bool, error) { return nil, assert.AnError }))
	assert.Equal(t, "6", server.Query(t, "SELECT count() FROM spawner_logs"))
	living := func(context.Context) (map[string]bool, error) { return map[string]bool{"a.kept.1": true}, nil }
	require.NoError(t, archive.Sweep(t.Context(), "a.", living))
	assert.Equal(t, "a.kept.1\trecent\nb.other.1\told\nb.other.1\trecent",
		server.Query(t, "SELECT scope, line FROM spawner_logs ORDER BY scope, line"))

	server.Query(t, "DROP TABLE spawner_logs")
	_, err := archive.ForNetwork("a.kept.1").Search(t.Context(), Search{Limit: 1})
	require.Error(t, err)
	assert.Empty(t, found(t, archive.ForNetwork("a.kept.1"), Search{}), "the table is made again")
}

func TestNoErrorRepeatsThePassword(t *testing.T) {
	_, server := newArchive(t)
	for _, url := range []string{
		"clickhouse://u:hunter2@host:9000", "u:hunter2@host", "http://u:hunter2@host/?a=b", "http://u:1/hunter2@host",
	} {
		_, err := Parse(url)
		require.ErrorContains(t, err, "must look like")
		assert.NotContains(t, err.Error(), "hunter2")
	}
	archive, err := Parse(strings.Replace(server.URL, clickhousetest.Password, "hunter2", 1))
	require.NoError(t, err)
	_, err = archive.ForNetwork("a").Search(t.Context(), Search{Limit: 1})
	require.ErrorContains(t, err, "password")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestErasingTakesItsWordAsTextAndStaysInItsNetwork(t *testing.T) {
	archive, _ := newArchive(t)
	ours, theirs := archive.ForNetwork("a.ours.1"), archive.ForNetwork("a.theirs.1")
	for _, shelf := range []*NetworkLogs{ours, theirs} {
		require.NoError(t, shelf.store(t.Context(), []bus.Output{output("lobby_a", 0, "O'Gül joined", "§aAva left", "Done, java")}, identify))
	}

	require.NoError(t, ours.Erase(t.Context(), freetext.Search{Words: []string{"o'gÜl", "d.ne"}}.Pattern()))
	require.NoError(t, ours.Erase(t.Context(), freetext.Search{Words: []string{"Ava"}, Whole: true}.Pattern()))

	assert.Equal(t, []string{"Done, java"}, found(t, ours, Search{}))
	assert.Len(t, found(t, theirs, Search{}), 3)
}
