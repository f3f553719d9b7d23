package freetext

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/database"
	"spawner/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const report = `---- Minecraft Crash Report ----
// Don't be sad, have a hug! <3

Description: Ticking entity

net.minecraft.ReportedException: Ticking entity
	at net.minecraft.server.MinecraftServer.tickChildren(MinecraftServer.java:1720)
Caused by: java.lang.NullPointerException: Cannot invoke "org.bukkit.Location.getX()" for Alex
	at Arena-1.2.jar/com.example.arena.Spawns.lambda$place$3(Spawns.java:%d) ~[Arena-1.2.jar:?]
	at java.base/java.util.ArrayList.forEach(ArrayList.java:1596) ~[?:?]
	... 4 more

A detailed walkthrough of the error, its code path and all known details is as follows:
-- Head --
Stacktrace:
	at net.minecraft.world.level.Level.guardEntityTick(Level.java:1)
`

func TestTheTraceOfACrashIsItsRootCause(t *testing.T) {
	for headline, text := range map[string]wire.Text{
		"java.lang.NullPointerException at com.example.arena.Spawns.lambda$place": {Name: "crash-reports/a.txt", Body: fmt.Sprintf(report, 1)},
		"java.lang.OutOfMemoryError at com.example.Cache.<init>": {Name: Output, Body: `[12:00:00 WARN]: java.io.IOException: harmless
[12:00:00 WARN]:  at com.example.Stats.send(Stats.java:9)
[12:00:01 INFO]: <Alex> look at com.example.Fake.frame(now)
Exception in thread "main" java.lang.OutOfMemoryError: Java heap space
 at com.example.Cache.<init>(Cache.java:3)`},
		"the JVM crashed at libc.so.6 memcpy": {
			Name: "hs_err_pid7.log", Body: "# Problematic frame:\n# C  [libc.so.6+0x15e4a1]  memcpy+0x21\n",
		},
		"the JVM crashed at com.example.Fast.run": {
			Name: "hs_err_pid7.log", Body: "# Problematic frame:\n# J 812 c2 com.example.Fast.run()V (9 bytes)",
		},
		"": {Name: Output, Body: "<Alex> java.lang.OutOfMemoryError\nStopping server"},
	} {
		assert.Equal(t, headline, traceOf([]wire.Text{text}).headline())
	}
}

func newStore(t *testing.T) Store {
	t.Parallel()
	pool, err := database.Open(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	_, err = pool.Exec(t.Context(), `INSERT INTO networks (id, secret_hash) VALUES ('default', '')`)
	require.NoError(t, err)
	return Store{Pool: pool, Network: domain.DefaultNetwork}
}

func crashOf(number int) wire.Crash {
	return wire.Crash{
		Instance: domain.InstanceID(fmt.Sprintf("%016d", number)), Name: "duel-1", Group: "duel", Revision: number, At: domain.Time(number),
		Failure: domain.Failure{Reason: domain.ServerExited, Detail: fmt.Sprint("the server exited with status ", number)},
	}
}

func (s Store) countTexts(t *testing.T) (count int) {
	require.NoError(t, s.Pool.QueryRow(t.Context(), `SELECT count(*) FROM texts`).Scan(&count))
	return count
}

func TestCrashesWithOneTraceAreCountedAndKeepTheirFirst(t *testing.T) {
	s := newStore(t)
	for number := 1; number <= 20; number++ {
		texts := []wire.Text{{Name: "crash-reports/a.txt", Body: fmt.Sprintf(report, number)}, {Name: Output, Body: "bye\x00"}}
		for range 2 {
			require.NoError(t, s.AddCrash(t.Context(), crashOf(number), texts))
		}
	}
	found, err := s.Crash(t.Context(), "duel")
	require.NoError(t, err)
	assert.Equal(t, []int{20, 20, 1}, []int{found.Revision, found.Trace.Count, found.Trace.First.Revision})
	assert.Contains(t, found.Texts[0].Body, "Spawns.java:20")
	assert.Equal(t, wire.Text{Name: Output, Body: "bye"}, found.Texts[1])
	assert.Equal(t, 2*(1+latestKept), s.countTexts(t))

	_, err = s.Crash(t.Context(), string(crashOf(2).Instance))
	assert.ErrorContains(t, err, "no crash of")
}

func TestTheOldestTracesMakeWayAndAllExpire(t *testing.T) {
	s := newStore(t)
	for number := 1; number <= tracesKept+3; number++ {
		require.NoError(t, s.AddCrash(t.Context(), crashOf(number), []wire.Text{{Name: Output, Body: "no trace"}}))
	}
	require.NoError(t, s.Expire(t.Context(), time.Now().Add(-Lifetime)))
	traces, err := s.Traces(t.Context())
	require.NoError(t, err)
	require.Len(t, traces, tracesKept)
	assert.Equal(t, "the server exited with status 4", traces[tracesKept-1].First.Headline)
	assert.Equal(t, tracesKept, s.countTexts(t))

	require.NoError(t, s.Expire(t.Context(), time.Now().Add(time.Hour)))
	traces, err = s.Traces(t.Context())
	require.NoError(t, err)
	assert.Empty(t, traces)
	assert.Zero(t, s.countTexts(t))
}

func TestErasingBlanksOnlyTheLinesThatMentionAWord(t *testing.T) {
	s := newStore(t)
	require.NoError(t, s.Put(t.Context(), "a", Output, "Done\nGÜL[/203.0.113.7:5] logged in\n\n100% of gül_ left"))
	require.NoError(t, s.Put(t.Context(), "b", Output, "gal"))

	lines, err := s.Erase(t.Context(), Search{Words: []string{"Gül", "g_l"}}.Matcher())

	require.NoError(t, err)
	assert.Equal(t, 2, lines)
	texts, err := s.Named(t.Context(), Output, "a", "b")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a": "Done\n[erased]\n\n[erased]", "b": "gal"}, texts)
}

func TestAPlayersNameIsNotFoundInsideOtherWords(t *testing.T) {
	mentions := Search{Words: []string{"Ava"}, Whole: true}.Matcher()
	for line, want := range map[string]bool{
		"Ava[/203.0.113.7:5] logged in": true, "<§cAVA> hi": true, "op ava": true, "java is here, and Ava's too": true,
		"java.lang.Error": false, "Ava_2 left": false, "no place is available": false,
	} {
		assert.Equal(t, want, mentions(line), line)
	}
}
