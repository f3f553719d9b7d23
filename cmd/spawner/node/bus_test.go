package node

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestANATSWithoutASecretMustBeOnThisMachine(t *testing.T) {
	for _, urls := range []string{
		"", "nats://127.0.0.1:4222", "localhost", "nats://0.0.0.0:4222", "tls://me:p@ss@[::1]:4222, 127.0.0.2:4223",
	} {
		assert.NoError(t, checkOpenNATS(urls, ""), urls)
	}
	for _, urls := range []string{
		"nats://nats.example:4222", "192.0.2.7", "nats://127.0.0.1,nats://192.0.2.7", "nats://localhost:hunter2@nats.example",
		"ws://127.0.0.1:8080",
	} {
		err := checkOpenNATS(urls, "")
		if assert.ErrorContains(t, err, "give --nats-secret", urls) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
		assert.NoError(t, checkOpenNATS(urls, "a secret"), urls)
	}
}

func TestOnlyThisMachineJoinsOverANATSWithoutASecret(t *testing.T) {
	e := &endpoints{bound: netip.MustParseAddrPort("192.0.2.1:1337")}
	assert.NoError(t, e.CheckJoin("192.0.2.7:50000"))
	e.openNATS = true
	assert.ErrorContains(t, e.CheckJoin("192.0.2.7:50000"), "takes none of another machine")
	for _, own := range []string{"127.0.0.1:50000", "[::1]:50000", "192.0.2.1:50000"} {
		assert.NoError(t, e.CheckJoin(own), own)
	}
}
