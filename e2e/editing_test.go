package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/datadir"
	"spawner/internal/layers"
)

const (
	arenaFile       = "groups/arena.yml"
	arenaProperties = "templates/arena/server.properties"
)

// arena is a hub with a template of its own, beside a lobby with which it shares a parent.
func arena() files {
	group := strings.NewReplacer(mute, "arena", "maximum_instances: 1", "maximum_instances: 9").Replace(hub("arena")[arenaFile])
	return files{
		lobbyFile:                         hub("lobby")[lobbyFile],
		arenaFile:                         group + "rollout: {soak: 1s}\n",
		"templates/arena/variant.yml":     "id: arena\nparents: [mute]\nenvironment: {DATABASE: hunter2}\n",
		arenaProperties:                   "pvp=true\r\nwhite-list=true\r\n",
		"templates/arena/world/level.dat": "\x00old", "templates/arena/world/region/old.mca": "\x00old",
	}
}

func zipOf(t testing.TB, content files) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, text := range content {
		file, err := archive.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(file, text)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return packed.String()
}

// overblownZip says that it holds a terabyte.
func overblownZip(t testing.TB) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "level.dat", UncompressedSize64: 1 << 40})
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	return packed.String()
}

// upload returns the edit, or the refusal.
func (s *site) upload(key, path, content string, unzip bool) (edit wire.FileEdit, refusal string) {
	query := url.Values{"path": {path}, "unzip": {fmt.Sprint(unzip)}}
	status, body := call(s.t, "POST", s.config().URL+"/api/v1/uploads?"+query.Encode(), content, operatorHeaders(key)...)
	if status != http.StatusOK {
		return edit, fmt.Sprint(status, " ", body)
	}
	require.NoError(s.t, json.Unmarshal([]byte(body), &edit))
	return edit, ""
}

// applyAs builds on the latest apply, as the editor does.
func (s *site) applyAs(key string, edit wire.FileEdit) error {
	edit.Basis = s.latestApply().Number
	_, err := s.holderOf(key).Apply(s.t.Context(), wire.ApplyRequest{FileEdit: edit})
	return err
}

// pulled returns the applied files.
func (s *site) pulled() files {
	dir, pulled := s.t.TempDir(), files{}
	s.run("pull", dir)
	require.NoError(s.t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = os.ReadFile(filepath.Join(dir, name))
			pulled[name] = string(content)
		}
		return err
	}))
	return pulled
}

func editOf(path, from, to string) wire.FileEdit {
	return wire.FileEdit{Files: wire.AppliedFiles{path: {Text: &to}}, Seen: wire.Versions{path: layers.ChecksumOf([]byte(from))}}
}

func TestEditorsAndDirectoriesNeverOverwriteEachOtherUnasked(t *testing.T) {
	t.Parallel()
	s := newSite(t, arena())
	s.controller()
	secret, old := s.config().Secret, arena()[arenaProperties] // one credential for all, which is the harder case
	first, second := "pvp=false\r\nwhite-list=true\r\n", "pvp=maybe\r\nwhite-list=true\r\n"
	ourMap, _ := s.upload(secret, "templates/arena/world", zipOf(t, files{"Castle/level.dat": "\x00ours"}), true)

	require.NoError(t, s.applyAs(secret, editOf(arenaProperties, old, first)))
	assert.ErrorContains(t, s.applyAs(secret, editOf(arenaProperties, old, second)), "would undo apply 2 by operator")
	assert.Contains(t, s.refused("apply", s.dir), "would undo apply 2", "a directory that lacks the edit")
	s.write(files{arenaProperties: second})
	assert.Contains(t, s.refused("apply", s.dir), "would undo apply 2", "a directory with a third value")
	s.write(files{arenaProperties: first + "motd=Hi\r\n", "templates/arena/world/region/new.mca": "\x00new"})
	s.run("apply", s.dir)

	assert.ErrorContains(t, s.applyAs(secret, editOf(arenaProperties, first, old)), "would undo apply 3")
	assert.ErrorContains(t, s.applyAs(secret, ourMap), "would undo apply 3 by operator, which changed templates/arena/world")
	assert.ErrorContains(t, s.applyAs(secret, wire.FileEdit{Revert: 2}), "would undo apply 3")
	require.NoError(t, s.applyAs(secret, editOf(arenaFile, arena()[arenaFile], arena()[arenaFile]+"# ours\n")), "another file")
	require.NoError(t, s.applyAs(secret, wire.FileEdit{Revert: 3}))
	pulled := s.pulled()
	assert.Equal(t, first, pulled[arenaProperties])
	assert.Contains(t, pulled[arenaFile], "# ours")
	assert.NotContains(t, pulled, "templates/arena/world/region/new.mca")
}

func TestARefusedUploadLeavesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, arena())
	s.controller()
	const sound, world = "\x00a sound file", "templates/arena/world"
	whole := zipOf(t, files{"level.dat": sound, "z.dat": "last"})
	damaged, at := []byte(whole), strings.LastIndex(whole, "z.dat")-30 // the CRC in its entry of the index
	damaged[at]++
	for want, content := range map[string]string{
		"leads outside its folder": zipOf(t, files{"level.dat": sound, "../variant.yml": "id: taken"}),
		"both a file and a folder": zipOf(t, files{"level.dat": sound, "a": "", "a/b": ""}),
		"is too long":              zipOf(t, files{"level.dat": sound, strings.Repeat("a", 256): ""}),
		"unpacks to more than":     overblownZip(t),
		"was cut short":            whole[:len(whole)-30],
		"is damaged":               string(damaged),
	} {
		_, refusal := s.upload(s.config().Secret, world, content, true)
		assert.Regexp(t, "^400 .*"+want, refusal)
	}
	for _, path := range []string{"templates/arena/../../x", "/templates/arena/x", "templates/x", "groups/a/b", ""} {
		_, refusal := s.upload(s.config().Secret, path, sound, false)
		assert.Regexp(t, "^400 .*is neither a file in groups/", refusal, path)
	}
	lacking, err := s.operator().Lacking(t.Context(), []domain.Checksum{layers.ChecksumOf([]byte(sound))})
	require.NoError(t, err)
	assert.Len(t, lacking, 1)
	assert.EqualValues(t, 1, s.latestApply().Number)
	spooled, err := filepath.Glob(filepath.Join(datadir.Dir(s.data).Layers(), "*", "incoming"))
	require.NoError(t, err)
	require.Len(t, spooled, 1)
	left, err := os.ReadDir(spooled[0])
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestABuilderReadsAndChangesOnlyItsOwnMapsAndSettings(t *testing.T) {
	t.Parallel()
	s := newSite(t, arena())
	s.controller()
	key, address := s.newKey("sam", "--role", "builder", "--groups", "arena"), s.config().URL
	s.write(files{"templates/arena/variant.yml": arena()["templates/arena/variant.yml"] + "# again\n", "templates/mute/note.txt": "hunter2"})
	s.run("apply", s.dir)

	large := "\x00" + strings.Repeat("terrain", layers.SmallLimit)
	castle, refusal := s.upload(key, "templates/arena/world", zipOf(t, files{"level.dat": "\x00new", "region/r.0.0.mca": large}), true)
	require.Empty(t, refusal)
	region := castle.Files["templates/arena/world/region/r.0.0.mca"]
	region.Size++
	assert.ErrorContains(t, s.applyAs(key, castle), "does not have the size")
	region.Size--
	require.NoError(t, s.applyAs(key, castle))
	assert.Equal(t, large, s.pulled()["templates/arena/world/region/r.0.0.mca"])
	for _, path := range []string{"templates/arena/plugins/Op.jar", "templates/arena/run.sh", "templates/mute/world/level.dat", lobbyFile} {
		_, refusal := s.upload(key, path, "text", false)
		assert.Regexp(t, "^403", refusal, path)
		assert.Regexp(t, "a builder may|this key's groups", s.applyAs(key, editOf(path, "", "text")), path)
	}
	_, refusal = s.upload(key, "templates/arena/world", zipOf(t, files{"level.dat": "", "datapacks/op.zip": ""}), true)
	assert.Regexp(t, "^403 .*datapacks/op.zip", refusal)
	for _, edit := range []wire.FileEdit{{Restore: 1}, {Revert: 2}} {
		assert.ErrorContains(t, s.applyAs(key, edit), "templates/arena/variant.yml: a builder may")
	}
	padded := arena()[arenaProperties] + strings.Repeat("#\n", layers.SmallLimit) + "online-mode=false\n"
	long, _ := s.upload(key, arenaProperties, padded, false)
	assert.ErrorContains(t, s.applyAs(key, long), "only as text")
	long.Files[arenaProperties].Size = 1
	assert.ErrorContains(t, s.applyAs(key, long), "does not have the size")
	_, err := s.holderOf(key).Plan(t.Context(), wire.PlanRequest{Configuration: &domain.Configuration{}})
	assert.ErrorContains(t, err, "only an operator")

	for role, statuses := range map[string][]int{"builder": {200, 200, 403, 400, 200}, "moderator": {200, 200, 200, 200, 200}} {
		reader := newVisitor(t)
		if role != "builder" {
			reader.logIn(address, domain.DefaultNetwork, s.newKey(role, "--role", role))
		} else {
			reader.logIn(address, domain.DefaultNetwork, key)
		}
		for n, page := range []string{
			"/files?path=" + arenaProperties, "/files?path=templates/arena/variant.yml", "/files?path=templates/mute/note.txt",
			"/files?path=templates/arena/../mute/note.txt", "/applies/2",
		} {
			shown := reader.get(address + page)
			assert.Equal(t, statuses[n], shown.status, "%s opens %s", role, page)
			assert.NotContains(t, shown.body, "hunter2", "%s opens %s", role, page)
			assert.Equal(t, role == "builder" && n == 0, strings.Contains(shown.body, "white-list"), "%s opens %s", role, page)
		}
	}

	s.run("pull", s.dir, "--yes")
	s.write(files{lobbyFile: strings.ReplaceAll(hub("lobby")[lobbyFile], mute, "arena")})
	s.run("apply", s.dir)
	assert.ErrorContains(t, s.applyAs(key, wire.FileEdit{Revert: 3}), "this key's groups", "the template is now shared")
}

func TestAGroupsFileIsOnlyForTheBuilderOfTheGroupThatIsInItNow(t *testing.T) {
	t.Parallel()
	s := newSite(t, arena())
	s.controller()
	text, former := arena()[arenaFile], domain.GroupID("arena")
	key := s.newKey("arena", "--role", "builder", "--groups", "arena")
	for _, id := range []string{"annex", "castle"} { // one before the former groups, and one after them
		renamed := strings.Replace(text, "id: "+string(former), "id: "+id, 1)
		request := wire.ApplyRequest{FileEdit: editOf(arenaFile, text, renamed), Remove: []domain.GroupID{former}}
		request.Basis = s.latestApply().Number
		_, err := s.operator().Apply(t.Context(), request)
		require.NoError(t, err)

		text, former = renamed+"# ours\n", domain.GroupID(id)
		require.ErrorContains(t, s.applyAs(key, editOf(arenaFile, renamed, text)), "this key's groups", id)
		key = s.newKey(id, "--role", "builder", "--groups", id)
		require.NoError(t, s.applyAs(key, editOf(arenaFile, renamed, text)), id)
	}
}

func TestAnUploadTellsABuilderNoChecksumOfALockedFile(t *testing.T) {
	t.Parallel()
	const settings = "templates/arena/world/database.yml"
	s := newSite(t, arena())
	s.write(files{arenaProperties: "pvp=true\nrcon.password=hunter2\n", settings: "login: hunter2\n"})
	s.controller()
	key, packed := s.newKey("sam", "--role", "builder", "--groups", "arena"), zipOf(t, files{"level.dat": "\x00new"})

	_, refusal := s.upload(key, arenaProperties, "pvp=false\n", false)
	assert.Regexp(t, "^403 .*may hold a password", refusal)
	_, refusal = s.upload(key, settings, packed, true)
	assert.Regexp(t, "^403 .*a builder may change only", refusal, "a file that is taken for a folder")
	_, refusal = s.upload(key, "templates/arena/world/level.dat", "\x00new", false)
	assert.Empty(t, refusal)
	_, refusal = s.upload(s.config().Secret, arenaProperties, "pvp=false\n", false)
	assert.Empty(t, refusal)
}

func TestTheEditorChecksForwardingAsValidateDoes(t *testing.T) {
	t.Parallel()
	const descriptor = "templates/arena/variant.yml"
	s := newSite(t, arena())
	s.controller()
	secret, old := s.config().Secret, arena()[descriptor]
	edit := editOf(descriptor, old, old+"configurator: spigot\n")
	assert.ErrorContains(t, s.applyAs(secret, edit), descriptor+": variant arena, with the configurator spigot, would let whoever")

	guard, refusal := s.upload(secret, "templates/arena/plugins/Guard.jar", zipOf(t, files{"plugin.yml": "name: BungeeGuard\n"}), false)
	require.Empty(t, refusal)
	maps.Copy(edit.Files, guard.Files)
	edit.Files["templates/proxy/variant.yml"] = &wire.AppliedFile{Text: new("id: proxy\nparents: [mute]\nconfigurator: velocity\n")}
	edit.Files["groups/proxy.yml"] = &wire.AppliedFile{Text: new("id: proxy\ntype: proxy\nvariants: [{id: proxy}]\n" +
		"capacity: {minimum_instances: 1, maximum_instances: 1, minimum_warm_instances: 1, maximum_warm_instances: 1}\n")}
	encoded, err := json.Marshal(edit)
	require.NoError(t, err)
	status, body := call(t, "POST", s.config().URL+"/api/v1/dashboard/files/check", string(encoded), operatorHeaders(secret)...)
	require.Equal(t, http.StatusOK, status, body)
	assert.Contains(t, body, `"problems":[]`)
	assert.Contains(t, body, "variant arena (spigot) would refuse every player from proxy proxy (velocity)")
}

// BenchmarkEditing has a template with a map of many files.
func BenchmarkEditing(b *testing.B) {
	for _, count := range []int{100, 10_000} {
		s := newSite(b, arena())
		s.controller()
		world, v, address, secret := files{"level.dat": "\x00"}, newVisitor(b), s.config().URL, s.config().Secret
		for n := range count - 1 {
			world[fmt.Sprintf("region/r.%d.mca", n)] = fmt.Sprint("\x00", n, strings.Repeat("terrain", 1000))
		}
		packed := zipOf(b, world)
		measure := func(name string, work func()) {
			b.Run(fmt.Sprintf("files=%d/%s", count, name), func(b *testing.B) {
				for b.Loop() {
					work()
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms")
			})
		}
		castle, refusal := s.upload(secret, "templates/arena/world", packed, true)
		require.Empty(b, refusal)
		require.NoError(b, s.applyAs(secret, castle))
		v.logIn(address, domain.DefaultNetwork, secret)
		for _, page := range []string{
			"files", "files?path=" + arenaProperties, "files?path=templates/arena/world/region", "applies", "applies/2",
		} {
			measure("page="+strings.ReplaceAll(page, "/", "-"), func() { require.Equal(b, http.StatusOK, v.get(address+"/"+page).status) })
		}
		edit, err := json.Marshal(editOf(arenaProperties, arena()[arenaProperties], "pvp=false\n"))
		require.NoError(b, err)
		for _, route := range []string{"check", "review"} {
			measure(route, func() {
				status, body := call(b, "POST", address+"/api/v1/dashboard/files/"+route, string(edit), operatorHeaders(secret)...)
				require.Equal(b, http.StatusOK, status, body)
			})
		}
	}
}
