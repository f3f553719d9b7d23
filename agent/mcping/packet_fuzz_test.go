package mcping

import (
	"bufio"
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzAPacketHoldsOnlyWhatWasSent(f *testing.F) {
	f.Add(appendPacket(nil, statusPacket, appendSized(nil, []byte(`{"players":{"online":3}}`))))
	f.Add([]byte("\xff\xff\xff\xff\x0f\x00"))
	f.Add([]byte("\x06\x00\xff\xff\xff\xff\x0f"))
	f.Fuzz(func(t *testing.T, sent []byte) {
		body, err := readPacket(bufio.NewReader(bytes.NewReader(sent)), statusPacket, replySizeLimit)
		if err != nil {
			return
		}
		require.Less(t, len(body), replySizeLimit)
		if text, err := readSized(body); err == nil {
			require.True(t, bytes.Contains(sent, text))
		}
	})
}
