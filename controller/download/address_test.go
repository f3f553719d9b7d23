package download_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/controller/download"
)

func TestOnlyPublicAddressesArePermittedByDefault(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: `1.1.1.1 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255
			::ffff:8.8.8.8 2606:4700::1111 2001:4860::1 64:ff9b::808:808`,
		false: `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.100.100.200 127.0.0.1 127.255.0.9 168.63.129.16 169.254.169.254 172.16.0.1
			172.31.255.255 192.0.0.192 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
			:: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 fe80::1 fe80::1%eth0 fec0::1 fc00::1 fd00:ec2::254 ff02::1
			64:ff9b::a00:1 64:ff9b::a9fe:a9fe 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1%eth0`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			assert.Equal(t, want, download.Allowance{}.Permits(netip.MustParseAddr(address)), address)
		}
	}
	assert.False(t, download.Allowance{}.Permits(netip.Addr{}))
}

func TestAnAllowanceOpensOnlyWhatItLists(t *testing.T) {
	allowance, err := download.ParseAllowance("10.1.0.0/16, 127.0.0.1,fd00::/8")
	require.NoError(t, err)
	assert.Equal(t, "10.1.0.0/16,127.0.0.1/32,fd00::/8", allowance.String())
	for address, want := range map[string]bool{
		"10.1.2.3": true, "::ffff:10.1.2.3": true, "127.0.0.1": true, "fd00::5": true, "1.1.1.1": true,
		"10.2.0.1": false, "127.0.0.2": false, "::1": false, "169.254.169.254": false,
	} {
		assert.Equal(t, want, allowance.Permits(netip.MustParseAddr(address)), address)
	}
	_, err = download.ParseAllowance("10.0.0.0/8,nexus.internal")
	assert.EqualError(t, err, `must list IP addresses or ranges, such as 10.0.0.0/8, not "nexus.internal"`)
}
