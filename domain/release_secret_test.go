package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func secretiveScene(t *testing.T) *scene {
	n, files := emptyScene(t), configuration(duel(), lobby())
	files.Variants[0].Configurator = PaperBehindVelocity
	files.Variants[0].Environment = map[string]string{"URL": "${secret.db.user}:${secret.DB}@db", "AGAIN": "${secret.DB} $secret.NO"}
	n.addHost("host-a", 10)
	do(n, files)
	return n
}

func TestAHostIsToldOnlyOfTheSecretsOfItsOwnInstance(t *testing.T) {
	n := secretiveScene(t)
	assert.Equal(t, []SecretName{"DB", ForwardingSecret, "db.user"}, do(n, AuthorizeLaunch{"host-a", n.named("duel-1").ID}))
	assert.Empty(t, do(n, AuthorizeLaunch{"host-a", n.named("lobby-1").ID}))
	refused(n, AuthorizeLaunch{"host-b", n.named("duel-1").ID}, Forbidden, "is not wanted on host")
}

func TestSettingASecretRetriesTheVariantsThatUseIt(t *testing.T) {
	n := secretiveScene(t)
	n.settings.StartRetryLimit = 0
	n.exit(n.named("duel-1"), CreateFailed)
	n.exit(n.named("lobby-1"), CreateFailed)
	do(n, NoteSecret{Name: "OTHER"})
	do(n, NoteSecret{Name: "DB", Deleted: true})
	assert.Equal(t, []string{"duel-1 FAILED", "lobby-1 FAILED"}, n.fleet())

	do(n, NoteSecret{Name: "DB"})
	assert.Equal(t, []string{"duel-1 STOPPING", "duel-2 CREATING", "lobby-1 FAILED"}, n.fleet())
}

func TestAServerThatWouldIgnoreTheForwardingSecretIsRefused(t *testing.T) {
	for _, c := range []struct{ kind, version, want string }{
		{"", "1.21.4", `TYPE "VANILLA" would let anybody in`},
		{"SPIGOT", "1.21.4", `TYPE "SPIGOT" would let anybody in`},
		{"PAPER", "1.8.8", `VERSION "1.8.8" would let anybody in`},
		{"PAPER", "1.18", `VERSION "1.18" would let anybody in`},
		{"PAPER", "1.19", ""},
		{"purpur", "26.1", ""},
		{"CUSTOM", "", ""},
	} {
		n, files := emptyScene(t), configuration(duel())
		v := &files.Variants[0]
		v.Image, v.Configurator = "docker.io/itzg/minecraft-server:java21", PaperBehindVelocity
		v.Environment = map[string]string{"TYPE": c.kind, "VERSION": c.version}
		if c.want != "" {
			refused(n, files, Invalid, c.want)
			v.Command = []string{"java", "-jar", "paper.jar"} // which reads neither variable
		}
		do(n, files)
	}
}
