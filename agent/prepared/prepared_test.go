package prepared

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/layers"
)

func TestACommandIsArchivedOnlyIfThatCannotChangeWhatItDoes(t *testing.T) {
	files := layers.Manifest{
		{Path: "classes", Directory: true}, {Path: "lib/a.jar", Size: 9}, {Path: "server.jar", Size: 5}, {Path: "tool.jar", Size: 1},
	}
	whole := command{java: "java", jar: "server.jar", classPath: "server.jar"}
	unarchived := command{java: "java", jar: "server.jar"}
	for line, want := range map[string]command{
		"":                                       {},
		"java -jar server.jar -Xshare:off":       whole,
		"java -Dkey=${secret.A} -jar server.jar": whole,
		"java -jar /data/server.jar":             {java: "java", jar: "server.jar", classPath: "/data/server.jar"},
		"java -cp server.jar:lib/a.jar Main":     {java: "java", classPath: "server.jar:lib/a.jar"},
		"java -Xms1G -Xmx1G --add-opens a/b=c -XX:+UseZGC -jar server.jar": {
			java: "java", jar: "server.jar", classPath: "server.jar", options: []string{"-Xmx1G", "--add-opens=a/b=c", "-XX:+UseZGC"},
		},
		"java -Xshare:off -jar server.jar":         unarchived,
		"java -XX:AOTCache=a.aot -jar server.jar":  unarchived,
		"java -javaagent:tool.jar -jar server.jar": unarchived,
		"java @options -jar server.jar":            unarchived,
		"java -cp classes:server.jar Main":         {java: "java"},
		"java -cp lib/* Main":                      {java: "java"},
		"java -jar /opt/server.jar":                {java: "java"},
		"java -jar":                                {java: "java"},
		"./start.sh":                               {java: "java", jar: "server.jar", scripted: true},
	} {
		got := readCommand(domain.Variant{Command: strings.Fields(line), DataDirectory: "/data"}, files)
		if len(got.options) == 0 {
			got.options = nil
		}
		assert.Equal(t, want, got, line)
	}
}

func TestAClassListNamesNoFileButTheTemplatesJars(t *testing.T) {
	const kept = "java/lang/Object id: 0\njava/lang/OfJava17\njava/lang/AlsoOfJava17\n@lambda-proxy a/B run ()V\n@cp a/B 1 2\n"
	list := "# a comment\n" + kept + `a/Game id: 1 super: 0 source: /hosts/a/data/plugins/game.jar
a/Planted id: 2 super: 0 source: /hosts/a/data/plugins/planted.jar
a/Child id: 3 super: 2 source: /hosts/a/data/plugins/game.jar
a/Game id: 4 super: 0 source: /hosts/a/data/plugins/game.jar
a/SameID id: 1
../outside id: 5
@unknown tag
` + strings.Repeat("a", lineLimit) + "\na/CutShort id: 6"
	assert.Equal(t, kept+"a/Game id: 1 super: 0 source: plugins/game.jar\n", cleanClassList(list, []string{"game.jar", "plugins/game.jar"}))
}

func newRecipe(t *testing.T, dir string, limit domain.Bytes) *Recipe {
	cache := Open(Config{Dir: dir, Limit: limit})
	t.Cleanup(cache.Close)
	return &Recipe{cache: cache, log: slog.New(slog.DiscardHandler)}
}

func writing(size int) step {
	return func(_ context.Context, dir string) ([]string, error) {
		return []string{"file"}, os.WriteFile(filepath.Join(dir, "file"), make([]byte, size), 0o644)
	}
}

func keysIn(t *testing.T, dir string) (keys []string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		keys = append(keys, entry.Name())
	}
	return keys
}

func TestAFullCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	dir := t.TempDir()
	r := newRecipe(t, dir, 250)
	for _, k := range []key{"a", "b", "a", "c"} {
		require.NotNil(t, r.obtain(t.Context(), k, writing(100)))
	}
	assert.Nil(t, r.obtain(t.Context(), "huge", writing(251)))
	assert.Equal(t, []string{"a", "c"}, keysIn(t, dir))
}

func TestTheNextAgentKeepsOnlyWholeProducts(t *testing.T) {
	dir := t.TempDir()
	r := newRecipe(t, dir, 0)
	for _, k := range []key{"whole", "cut", "moved"} {
		require.NotNil(t, r.obtain(t.Context(), k, writing(1)))
	}
	require.NoError(t, errors.Join(
		os.Truncate(filepath.Join(dir, "cut", manifestFile), 10),
		os.Rename(filepath.Join(dir, "moved"), filepath.Join(dir, "other")),
		os.Mkdir(filepath.Join(dir, "scratch-1"), 0o700),
	))
	assert.NotNil(t, newRecipe(t, dir, 0).verified("whole"))
	assert.Equal(t, []string{"whole"}, keysIn(t, dir))
}

func TestASharedFileIsReadOnlyWhateverWasDoneToTheCache(t *testing.T) {
	made, target := newRecipe(t, t.TempDir(), 0).obtain(t.Context(), "a", writing(1)), filepath.Join(t.TempDir(), "server.jar")
	require.NotNil(t, made)
	require.NoError(t, os.Chmod(made.path("file"), 0o600))
	require.NoError(t, made.put("file", target, true))
	info, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o444), info.Mode(), "Docker's runtime gives any other file to the server")
}

func TestAStepCannotHandInAFileFromOutsideItsDirectory(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "private")
	require.NoError(t, os.WriteFile(outside, []byte("private"), 0o600))
	assert.Nil(t, newRecipe(t, t.TempDir(), 0).obtain(t.Context(), "a", func(_ context.Context, dir string) ([]string, error) {
		return []string{"link"}, os.Symlink(outside, filepath.Join(dir, "link"))
	}))
}

func TestAStepThatHangsOrFailsDelaysFewStarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, began, attempts := newRecipe(t, t.TempDir(), 0), time.Now(), make(chan struct{}, 10)
		hanging := func(ctx context.Context, _ string) ([]string, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		for range 3 {
			assert.Nil(t, r.obtain(t.Context(), "hanging", hanging))
		}
		assert.Equal(t, patience, time.Since(began))

		for range 8 * 60 {
			assert.Nil(t, r.obtain(t.Context(), "failing", func(context.Context, string) ([]string, error) {
				attempts <- struct{}{}
				return nil, errors.New("no network")
			}))
			time.Sleep(time.Second)
		}
		assert.Len(t, attempts, 4, "at once, and after 1, 3 and 7 minutes")
	})
}
