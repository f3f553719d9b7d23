package applies

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/layers"
)

func TestADiffHidesPasswords(t *testing.T) {
	for line, want := range map[string]string{
		"   password: 'hunter 2'\r":                   "   password: [hidden]",
		"-rcon.password=a\n+rcon.password=b":          "-rcon.password=[hidden]\n+rcon.password=[hidden]",
		`+  "BotToken": "abc",`:                       `+  "BotToken": [hidden]`,
		"+DB_PASS=x\n+bypass: staff":                  "+DB_PASS=[hidden]\n+bypass: staff",
		"+uri: redis://me:pw@db:6379/1":               "+uri: redis://me:[hidden]@db:6379/1",
		" allowed-tokens:\n-- abc\n+  - def\n b: 1":   " allowed-tokens:\n-- [hidden]\n+  - [hidden]\n b: 1",
		"+db-pw: x\n+Credentials: y":                  "+db-pw: [hidden]\n+Credentials: [hidden]",
		"+to: https://discord.com/api/webhooks/1/a-B": "+to: https://discord.com/api/webhooks/[hidden]",
		"+shop: 'q7Xk2LmZ9pRt4VwB8nYc'":               "+shop: '[hidden]'",
		"+main: com.example.Arena2.GamePlugin":        "",
		"+sha: 2fd4e1c67a2d28fced849ee1bb76e739":      "",
		"+author: Alex":                               "",
		"+password: ${secret.DB}\n+secret: ''":        "",
		"+uri: redis://me:${secret.DB}@db":            "",
		"+use-password: true\n password-length: 8":    "",
		" token:\n+  name: Gold":                      "",
	} {
		if want == "" {
			want = line
		}
		assert.Equal(t, want, hidePasswords(line))
	}
}

func TestAPlanShowsNeitherAPasswordNorAKey(t *testing.T) {
	d := &draft{texts: layers.Batch{}, basis: domain.Apply{Tree: "kept"}}
	for _, file := range [][2]string{{"config.yml", "password: hunter2\n"}, {"forwarding.secret", "hunter2"}} {
		entry := layers.Entry{Path: file[0], Hash: layers.ChecksumOf([]byte(file[1]))}
		d.texts[entry.Hash], d.changes = []byte(file[1]), append(d.changes, layers.Change{Path: entry.Path, To: entry})
	}
	described, err := d.describeChanges()
	require.NoError(t, err)
	assert.Contains(t, described[0].Diff, "+password: [hidden]\n")
	assert.Empty(t, described[1].Diff)
}

func TestABuilderReadsNoPropertiesWithTextUnderAnUnknownKey(t *testing.T) {
	for text, want := range map[string]bool{
		"#Minecraft server properties\r\nmotd=Hi\nlevel-name=world\nmax-players=20\nnew-switch=true\nrcon.password=\n": false,
		"mod.login=${secret.DB}":                 false,
		"mod.login=hunter2":                      true,
		" mod.login hunter2":                     true,
		`text-filtering-config={"k"\:"hunter2"}`: true,
	} {
		assert.Equal(t, want, mayHoldPassword("templates/duel/"+PropertiesFile, text), text)
	}
	assert.False(t, mayHoldPassword("templates/duel/world/paper-world.yml", "mode: fast"))
}
