package configurator_test

import (
	"flag"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gopkg.in/yaml.v3"

	"spawner/agent/configurator"
	"spawner/domain"
)

var update = flag.Bool("update", false, "rewrite the expected files")

var settings = configurator.Settings{
	Bind: netip.MustParseAddrPort("10.0.0.5:20001"), MaximumPlayers: 16, ForwardingSecret: "0123456789e12345",
}

// filesIn is empty for a directory that is absent.
func filesIn(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Ext(name) != ".jar" {
			content, err := os.ReadFile(filepath.Join(dir, name))
			require.NoError(t, err)
			files[name] = string(content)
		}
		return nil
	})
	return files
}

func write(t *testing.T, dir string, files map[string]string) string {
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

func TestEachConfiguratorOnExistingFilesAndOnNone(t *testing.T) {
	for _, name := range domain.Configurators() {
		cases := string(name)
		if name == domain.PaperBehindBungeeCord {
			cases = string(domain.SpigotBehindBungeeCord)
		}
		existing, _ := filepath.Glob(filepath.Join("testdata", cases, "*", "before"))
		require.NotEmpty(t, existing)
		for _, before := range append(existing, filepath.Join("testdata", cases, "empty", "before")) {
			t.Run(string(name)+"/"+filepath.Base(filepath.Dir(before)), func(t *testing.T) {
				dir, after := write(t, t.TempDir(), filesIn(t, before)), filepath.Join(before, "../after")
				if name.NeedsGuard() {
					write(t, dir, map[string]string{"plugins/guard.jar": guardJar(t)})
				}
				require.NoError(t, configurator.Apply(name, dir, settings))
				if *update {
					write(t, after, filesIn(t, dir))
				}
				assert.Equal(t, filesIn(t, after), filesIn(t, dir))

				require.NoError(t, configurator.Apply(name, dir, settings))
				assert.Equal(t, filesIn(t, after), filesIn(t, dir), "a second run changes nothing")
			})
		}
	}
}

func TestTheEULAIsAcceptedOnlyWhenTheVariantSaysSo(t *testing.T) {
	const refused = "#Read it first\neula=false\n"
	const accepted = "#Read it first\neula=true\n"
	for said, want := range map[string]string{"": refused, "FALSE": refused, "1": refused, "TRUE": accepted, "true": accepted} {
		dir := write(t, t.TempDir(), map[string]string{"eula.txt": refused})
		accepted := configurator.AcceptsEULA(domain.Variant{Command: []string{"java"}, Environment: map[string]string{"EULA": said}})
		require.NoError(t, configurator.Apply("", dir, configurator.Settings{EULA: accepted}))
		assert.Equal(t, map[string]string{"eula.txt": want}, filesIn(t, dir), said)
	}
}

func TestAnEmptyForwardingSecretIsRefusedBeforeAnyFileIsTouched(t *testing.T) {
	for _, name := range []domain.Configurator{domain.PaperBehindVelocity, domain.VelocityProxy} {
		for _, secret := range []string{"", " \n"} {
			dir := t.TempDir()
			err := configurator.Apply(name, dir, configurator.Settings{Bind: settings.Bind, ForwardingSecret: secret})
			require.EqualError(t, err, "the forwarding secret VELOCITY_SECRET is empty")
			assert.Empty(t, filesIn(t, dir))
		}
	}
}

func TestAnySecretStaysTextInAFileThatOnlyTheServerReads(t *testing.T) {
	for _, existing := range []string{
		"", "# nothing yet\n", "proxies:\n", "proxies: {velocity: off}", "base: &v {secret: old}\nproxies: {velocity: *v}",
	} {
		const file = "config/paper-global.yml"
		dir, odd := write(t, t.TempDir(), map[string]string{file: existing}), settings
		odd.ForwardingSecret = `'"#:{x}\n&*!`
		require.NoError(t, configurator.Apply(domain.PaperBehindVelocity, dir, odd))
		var read struct {
			Proxies struct{ Velocity map[string]any }
		}
		require.NoError(t, yaml.Unmarshal([]byte(filesIn(t, dir)[file]), &read))
		assert.Equal(t, map[string]any{"enabled": true, "online-mode": true, "secret": odd.ForwardingSecret}, read.Proxies.Velocity, existing)
		info, err := os.Stat(filepath.Join(dir, file))
		require.NoError(t, err)
		assert.EqualValues(t, 0o600, info.Mode())
	}
}

func TestABrokenFileIsNamedAndLeftAlone(t *testing.T) {
	for _, c := range []struct {
		configurator        domain.Configurator
		file, content, want string
	}{
		{domain.VelocityProxy, "velocity.toml", "motd = \"hi\"\nbind = 0.0.0.0:1\n", "configure velocity.toml: line 2"},
		{domain.VelocityProxy, "velocity.toml", "bind = [1]\n", "bind is already defined"},
		{domain.PaperBehindVelocity, "config/paper-global.yml", "proxies:\n\tvelocity: 1\n", "configure config/paper-global.yml: yaml: line 2"},
		{domain.PaperBehindVelocity, "spigot.yml", "- a list\n", "configure spigot.yml"},
		{"forge", "any.txt", "", `does not know the configurator "forge"`},
	} {
		dir := write(t, t.TempDir(), map[string]string{c.file: c.content})
		require.ErrorContains(t, configurator.Apply(c.configurator, dir, settings), c.want)
		assert.Equal(t, c.content, filesIn(t, dir)[c.file])
	}
}

func TestBehindAProxyTheWhitelistIsOffUnlessTheFileSetsIt(t *testing.T) {
	for before, want := range map[string][]string{
		"#white-list=true\n":          {"white-list=false"},
		"enforce-whitelist=true\n":    {"white-list=false"},
		"\ufeffwhite-list : true\r\n": {"white-list : true"},
	} {
		dir := write(t, t.TempDir(), map[string]string{"server.properties": before})
		require.NoError(t, configurator.Apply(domain.PaperBehindVelocity, dir, settings))
		assert.Equal(t, want, regexp.MustCompile(`(?m)^white-list[^\r\n]*`).FindAllString(filesIn(t, dir)["server.properties"], -1))
	}
}

func TestPaperGetsTheProxysOnlineModeWhereThatIsKnown(t *testing.T) {
	const file = "config/paper-global.yml"
	for _, c := range []struct {
		mode         domain.ProxyMode
		before, want string
	}{{domain.ProxyOnline, "false", "true"}, {domain.ProxyOffline, "true", "false"}, {"", "false", "false"}} {
		stock := "proxies:\n  velocity:\n    enabled: false\n    online-mode: " + c.before + "\n    secret: ''\n"
		dir, behind := write(t, t.TempDir(), map[string]string{file: stock}), settings
		behind.ProxyMode = c.mode
		require.NoError(t, configurator.Apply(domain.PaperBehindVelocity, dir, behind))
		assert.Contains(t, filesIn(t, dir)[file], "online-mode: "+c.want)
	}
}

func TestVelocityAnnouncesForgeOnlyWhenItsFileSaysSo(t *testing.T) {
	for before, want := range map[string]string{"": "announce-forge = false\n", "announce-forge = true": "announce-forge = true\n"} {
		dir := write(t, t.TempDir(), map[string]string{"velocity.toml": before})
		require.NoError(t, configurator.Apply(domain.VelocityProxy, dir, settings))
		assert.Contains(t, filesIn(t, dir)["velocity.toml"], want)
	}
}

func TestVelocityAcceptsTransfersWhateverItsFileSays(t *testing.T) {
	for _, before := range []string{"", "config-version = \"2.6\"\n[advanced]\n", "[advanced]\naccepts-transfers = false # stock\n[query]\n"} {
		dir := write(t, t.TempDir(), map[string]string{"velocity.toml": before})
		require.NoError(t, configurator.Apply(domain.VelocityProxy, dir, settings))
		assert.Regexp(t, `(?s)config-version = "2.7".*\[advanced]\naccepts-transfers = true`, filesIn(t, dir)["velocity.toml"])
	}
}
