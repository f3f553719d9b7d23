package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/cmd/spawner/netdir"
	"spawner/domain"
	"spawner/internal/layers"
)

// checkout is somebody's copy of a site's directory, with their credential.
type checkout struct {
	*site
	secret string
}

func (s *site) checkOut(key wire.KeyName) checkout {
	c := checkout{site: new(*s), secret: s.config().Secret}
	c.dir = filepath.Join(s.t.TempDir(), "copy")
	if key != "" {
		made, err := s.operator().CreateKey(s.t.Context(), wire.NewKey{Name: key, Role: wire.Operator})
		require.NoError(s.t, err)
		c.secret = made.Secret
	}
	c.run("pull", c.dir)
	return c
}

func (c checkout) try(args ...string) (string, error) {
	return tryRun(append(args, "--data-dir", c.data, "--network-secret", c.secret)...)
}

func (c checkout) apply(flags ...string) string {
	c.t.Helper()
	output, err := c.try(append([]string{"apply", c.dir}, flags...)...)
	require.NoError(c.t, err)
	return output
}

func (s *site) read(file string) string {
	text, err := os.ReadFile(filepath.Join(s.dir, file))
	require.NoError(s.t, err)
	return string(text)
}

func (s *site) edit(file, from, to string) {
	require.Contains(s.t, s.read(file), from)
	s.write(files{file: strings.Replace(s.read(file), from, to, 1)})
}

func (s *site) tree() domain.Checksum {
	loaded, err := netdir.Load(s.dir)
	require.NoError(s.t, err)
	return loaded.Tree.Checksum()
}

func (s *site) latestApply() domain.Apply {
	history, err := s.operator().Applies(s.t.Context())
	require.NoError(s.t, err)
	return domain.LatestOf(history)
}

const lobbyFile = "groups/lobby.yml"

func TestAnApplyShowsItsFilesAndAsksBeforeItUndoesAnothersChange(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	s.write(files{"templates/mute/plugins/a.jar": "\x00old", "templates/mute/.git/HEAD": "main"})
	s.controller()
	one, two := s.checkOut("one"), s.checkOut("two")
	assert.Equal(t, s.tree(), one.tree())
	assert.NoDirExists(t, filepath.Join(one.dir, "templates/mute/.git"))

	one.edit(lobbyFile, "instance: 100", "instance: 120")
	one.write(files{"templates/mute/plugins/a.jar": "\x00new"})
	plan := one.apply()
	assert.Regexp(t, `(?s)File groups/lobby.yml changes.*\n  -routing: [^\n]*100.*\n  \+routing: [^\n]*120`, plan)
	assert.Contains(t, plan, "File templates/mute/plugins/a.jar changes.\nGroup lobby changes.")
	assert.Contains(t, plan, "routing.maximum_players_per_instance: 100 -> 120")
	assert.Contains(t, plan, "mute: revision 1 -> 2")
	assert.Contains(t, s.run("why", "lobby"), "Revision 2 of mute came with apply 2 by key:one, which changed templates/mute/plugins/a.jar")

	two.edit(lobbyFile, "instance: 70", "instance: 60") // in the same line of an older copy
	const undone = "apply 2 by key:one, which changed groups/lobby.yml, templates/mute/plugins/a.jar"
	assert.Contains(t, two.apply("--dry-run"), "This undoes "+undone)
	_, err := two.try("apply", two.dir)
	require.ErrorContains(t, err, "it would undo "+undone)
	assert.Equal(t, one.tree(), s.latestApply().Tree)

	_, err = two.try("pull", two.dir)
	require.ErrorContains(t, err, "no copy of what you would lose in groups/lobby.yml; add --yes")
	two.write(files{"templates/mute/.git/HEAD": "main", "templates/mute/plugins/mine/b.jar": "b", "README": "mine"})
	two.run("pull", two.dir, "--yes")
	assert.Equal(t, one.tree(), two.tree())
	assert.Equal(t, "mainmine", two.read("templates/mute/.git/HEAD")+two.read("README"))
	two.edit(lobbyFile, "instance: 120", "instance: 130") // which builds on the other's change
	assert.Contains(t, two.apply(), "This is apply 3")

	_, err = two.try("history", "restore", "1")
	require.ErrorContains(t, err, "it would undo "+undone)
	assert.Contains(t, s.run("history", "restore", "1", "--yes"), "maximum_players_per_instance: 130 -> 100")
	assert.Equal(t, s.tree(), s.latestApply().Tree)
	assert.Regexp(t, `(?s)\n4 .* operator .*\(back to apply 1\)\n3 .* key:two +groups/lobby.yml\n2 .* key:one `, s.run("history"))
	_, err = two.try("history", "restore", "9")
	assert.ErrorContains(t, err, "there is no apply 9: those from 1 to 4 are kept")
}

func TestOnlyADirectoryThatHasHadAnothersChangeReplacesItUnasked(t *testing.T) {
	t.Parallel()
	const jar = "templates/mute/plugins/a.jar"
	s := newSite(t, hub("lobby"))
	s.write(files{jar: "\x00old"})
	s.controller()
	one, two, clone := s.checkOut("one"), s.checkOut("two"), s.checkOut("clone")
	require.NoError(t, os.Remove(filepath.Join(clone.dir, netdir.OriginFile)))
	one.edit(lobbyFile, "instance: 100", "instance: 120")
	one.write(files{jar: "\x00one"})
	one.apply()
	informed := s.checkOut("informed")
	for _, unaware := range []checkout{two, clone} {
		unaware.edit(lobbyFile, "instance: 100", "instance: 130")
		unaware.write(files{jar: "\x00third"})
	}
	informed.edit(lobbyFile, "instance: 120", "instance: 130")
	informed.write(files{jar: "\x00third"})
	check := func() {
		t.Helper()
		for _, unaware := range []checkout{two, clone} {
			_, err := unaware.try("apply", unaware.dir)
			assert.ErrorContains(t, err, "it would undo apply 2 by key:one, which changed groups/lobby.yml, "+jar)
		}
		assert.NotContains(t, informed.apply("--dry-run"), "apply 2 by")
	}
	check()

	// Apply 2 leaves the kept history.
	const other = "templates/mute/count.txt"
	for n := range domain.AppliesKept + 1 {
		require.NoError(t, s.applyAs(two.secret, wire.FileEdit{Files: wire.AppliedFiles{other: {Text: new(fmt.Sprint(n))}}}))
	}
	check()
	assert.ErrorContains(t, s.applyAs(two.secret, editOf(jar, "\x00old", "edited")), "it would undo apply 2 by key:one, which changed "+jar)
}

func TestNoRestartUndoesAnApplyOrRemovesAGroupInUse(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	controller := s.controller()
	restart := func(flags ...string) string {
		controller.stop(t)
		controller = s.controller(flags...)
		return controller.output.String()
	}
	s.edit(lobbyFile, "instance: 100", "instance: 110")
	s.run("apply", s.dir)
	laptop := s.checkOut("")
	laptop.edit(lobbyFile, "instance: 110", "instance: 120")
	laptop.apply()
	assert.Contains(t, restart(), "it would undo apply 3 by operator")
	assert.Equal(t, laptop.tree(), s.latestApply().Tree)

	assert.Contains(t, restart("--dir", newSite(t, hub("other")).dir), "the directory is not applied")
	assert.Equal(t, laptop.tree(), s.latestApply().Tree)

	s.run("pull", s.dir)
	s.edit(lobbyFile, "instance: 70", "instance: 80")
	assert.NotContains(t, restart(), "the directory is not applied")
	assert.Equal(t, s.tree(), s.latestApply().Tree)
}

func TestAControllerStartsThoughItsDirectoryIsAtOddsWithTheNetwork(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	controller := s.controller()
	s.run("groups", "create", "arena", "--active=false")
	controller.stop(t)
	s.write(hub("arena"))
	assert.Regexp(t, "the directory is not applied.*made through the API", s.controller().output.String())
	assert.EqualValues(t, 1, s.latestApply().Number)
}

func TestAStartWithAnEmptyDirectoryDisablesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	s.controller().stop(t)
	require.NoError(t, os.Remove(filepath.Join(s.dir, lobbyFile)))
	assert.Contains(t, s.controller().output.String(), "since it lacks their files: lobby")
	assert.EqualValues(t, 1, s.latestApply().Number)
}

func TestAnEditorChangesTextOnTheControllerAndLosesNoRace(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, hub("lobby")), t.Context()
	s.controller()
	operator := s.operator()
	editOf := func(path, text string) wire.FileEdit {
		return wire.FileEdit{Basis: 1, Files: wire.AppliedFiles{path: {Text: &text}}}
	}
	edit := editOf(lobbyFile, strings.Replace(s.read(lobbyFile), "instance: 100", "instance: 90", 1))
	plan, err := operator.Plan(ctx, wire.PlanRequest{FileEdit: edit})
	require.NoError(t, err)
	assert.Equal(t, []domain.SettingChange{{Field: "routing.maximum_players_per_instance", From: "100", To: "90"}}, plan.Groups[0].Settings)

	unsent := wire.AppliedFiles{"templates/mute/a.jar": {Checksum: layers.ChecksumOf([]byte("a")), Size: 1}}
	for want, bad := range map[string]wire.FileEdit{
		"groups/lobby.yml:2: type must be": editOf(lobbyFile, "id: lobby\ntype: hob"),
		"is neither a file in groups/":     editOf("README", ""),
		"nor part of a directory in":       editOf("templates/mute/../../x", ""),
		"is in no listed directory":        editOf("templates/mute/run.sh/x", ""),
		"a.jar was not uploaded":           {Basis: 1, Files: unsent},
		"builds on apply 7":                {Basis: 7},
	} {
		_, err := operator.Apply(ctx, wire.ApplyRequest{FileEdit: bad})
		assert.ErrorContains(t, err, want)
	}

	applied, err := operator.Apply(ctx, wire.ApplyRequest{FileEdit: edit})
	require.NoError(t, err)
	assert.Equal(t, []string{lobbyFile}, applied.Files)
	_, err = operator.Apply(ctx, wire.ApplyRequest{FileEdit: editOf("templates/mute/late.txt", "")})
	assert.True(t, client.HasCode(err, wire.CodeStale), err)

	config := s.config()
	for _, retry := range [][]string{nil, {wire.HeaderRetry, "true"}} {
		status, body := call(t, "POST", config.URL+wire.Prefix+"/applies", `{"basis": 2, "files": {"templates/mute/a": {"text": "a"}}}`,
			append(retry, wire.HeaderNetwork, "default", wire.HeaderSecret, config.Secret, wire.HeaderRequest, "once")...)
		assert.Equal(t, http.StatusOK, status, body)
		assert.Contains(t, body, `"number":3`)
	}

	huge := wire.AppliedFiles{}
	for n := range 1 << 13 { // 128 TiB
		name := fmt.Sprint(n)
		huge["templates/"+name+"/map"] = &wire.AppliedFile{Checksum: layers.ChecksumOf([]byte(name)), Size: int64(layers.FileSizeLimit)}
	}
	_, err = operator.Plan(ctx, wire.PlanRequest{FileEdit: wire.FileEdit{Basis: 3, Files: huge}})
	assert.True(t, client.HasCode(err, wire.CodeDiskFull), err)
}

// An earlier release stored layers with their litter, and kept no history.
func TestLeavingOutLitterStartsNoRelease(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t, hub("lobby")), t.Context()
	s.write(files{"templates/mute/.DS_Store": "litter"})
	loaded, err := netdir.Load(s.dir)
	require.NoError(t, err)
	litter, err := layers.Describe(filepath.Join(s.dir, "templates/mute"), ".DS_Store")
	require.NoError(t, err)
	stored, old := append(layers.Manifest{litter}, loaded.Tree.Layer("templates/mute")...), loaded.Configuration
	old.Variants[0].Checksum, old.Groups[0].Variants[0].Checksum = "with litter", "with litter"
	old.Variants[0].Layers[0].Checksum, old.Templates[0].Checksum = stored.Checksum(), stored.Checksum()

	first := s.controller("--dir", "")
	require.NoError(t, layers.Send(ctx, s.operator(), filepath.Join(s.dir, "templates/mute"), stored, func(layers.Entry) {}))
	require.NoError(t, s.operator().Configure(ctx, old))
	first.stop(t)
	s.controller()
	assert.Equal(t, s.tree(), s.latestApply().Tree)
	assert.Contains(t, s.run("apply", s.dir), "No group changes.")
	assert.Regexp(t, `lobby +mute +COMPLETED +1 +1`, s.run("rollout", "status"))

	s.write(files{"templates/mute/new.txt": "new"})
	s.run("apply", s.dir)
	s.run("history", "restore", "1", "--yes")
	assert.Regexp(t, `lobby +mute +UNDONE +1 +2`, s.run("rollout", "status"))
}
