package natsconf_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/internal/auth"
	"spawner/internal/bus/natsconf"
)

func member() natsconf.Config {
	return natsconf.Config{
		Key: auth.NewKey(), Name: "nats-1", Listen: "0.0.0.0:4222", ClusterListen: "0.0.0.0:6222", StoreDir: "/var/lib/nats",
		Members: []string{"nats-1:6222", "10.0.0.2:6222", "[fd00::3]:6222"}, Plaintext: true,
	}
}

func TestNATSReadsEachValueAsItWasGiven(t *testing.T) {
	given := member()
	given.StoreDir = "C:\\new \"store\" $HOME # }\nno_auth_user: controller"
	text, err := given.Render()
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "nats.conf")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))

	options, err := server.ProcessConfigFile(file)
	require.NoError(t, err)
	assert.Equal(t, given.StoreDir, options.StoreDir)
	assert.Empty(t, options.NoAuthUser)
	assert.Equal(t, given.Key.ClusterPassword(), options.Cluster.Password)
	require.Len(t, options.Routes, len(given.Members))
	for n, member := range options.Routes {
		assert.Equal(t, given.Members[n], member.Host)
	}
}

func TestAServerThatWouldBeUnsafeOrFrailIsRefused(t *testing.T) {
	for cause, spoil := range map[string]func(*natsconf.Config){
		"can reach --nats-listen":        func(s *natsconf.Config) { s.Plaintext = false },
		"can reach --cluster-listen":     func(s *natsconf.Config) { s.Plaintext, s.Listen = false, "127.0.0.1:4222" },
		"both --nats-cert and":           func(s *natsconf.Config) { s.CertFile = "cert.pem" },
		"--no-tls contradicts":           func(s *natsconf.Config) { s.CertFile, s.KeyFile = "cert.pem", "key.pem" },
		"need --nats-ca":                 func(s *natsconf.Config) { s.Plaintext, s.CertFile, s.KeyFile = false, "cert.pem", "key.pem" },
		"at least 3":                     func(s *natsconf.Config) { s.Members = s.Members[:2] },
		"each member once":               func(s *natsconf.Config) { s.Members = append(s.Members, s.Members[0]) },
		`"nats-2" is not host:port`:      func(s *natsconf.Config) { s.Members[1] = "nats-2" },
		`"a@b/c:6222" is not host:port`:  func(s *natsconf.Config) { s.Members[1] = "a@b/c:6222" },
		"names no host":                  func(s *natsconf.Config) { s.Members[1] = ":6222" },
		`"0.0.0.0:0" is not host:port`:   func(s *natsconf.Config) { s.Listen = "0.0.0.0:0" },
		"--name must be 1 to 63 letters": func(s *natsconf.Config) { s.Name = "" },
		"--store-dir cannot be empty":    func(s *natsconf.Config) { s.StoreDir = "" },
	} {
		given := member()
		spoil(&given)
		_, err := given.Render()
		assert.ErrorContains(t, err, cause)
	}
}
