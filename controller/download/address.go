package download

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Allowance lists the networks that downloads may come from although they are not public.
type Allowance []netip.Prefix

// ParseAllowance reads addresses and CIDR ranges with commas between them.
func ParseAllowance(text string) (allowance Allowance, _ error) {
	for entry := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		network, err := netip.ParsePrefix(entry)
		if address, notOne := netip.ParseAddr(entry); notOne == nil {
			network, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("must list IP addresses or ranges, such as 10.0.0.0/8, not %.80q", entry)
		}
		allowance = append(allowance, network)
	}
	return allowance, nil
}

func (a Allowance) String() string {
	entries := make([]string, len(a))
	for n, network := range a {
		entries[n] = network.String()
	}
	return strings.Join(entries, ",")
}

// Permits says whether a download may connect to an address.
func (a Allowance) Permits(address netip.Addr) bool {
	address = address.WithZone("").Unmap()
	if nat64.Contains(address) { // a gateway passes it on to the IPv4 address at its end
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	public := (address.Is4() || globalIPv6.Contains(address)) && !special.contains(address)
	return public || a.contains(address)
}

func (a Allowance) contains(address netip.Addr) bool {
	return slices.ContainsFunc(a, func(network netip.Prefix) bool { return network.Contains(address) })
}

var (
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	globalIPv6 = netip.MustParsePrefix("2000::/3")

	// special holds what is left of IPv4 and global IPv6 that leads to no public site.
	special = Allowance{
		netip.MustParsePrefix("0.0.0.0/8"),        // this machine
		netip.MustParsePrefix("10.0.0.0/8"),       // private
		netip.MustParsePrefix("100.64.0.0/10"),    // carriers' NAT, and overlay networks
		netip.MustParsePrefix("127.0.0.0/8"),      // loopback
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's service for its own machines
		netip.MustParsePrefix("169.254.0.0/16"),   // link-local, where clouds keep a machine's credentials
		netip.MustParsePrefix("172.16.0.0/12"),    // private
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("192.0.2.0/24"),     // documentation
		netip.MustParsePrefix("192.88.99.0/24"),   // 6to4 relays
		netip.MustParsePrefix("192.168.0.0/16"),   // private
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarks
		netip.MustParsePrefix("198.51.100.0/24"),  // documentation
		netip.MustParsePrefix("203.0.113.0/24"),   // documentation
		netip.MustParsePrefix("224.0.0.0/3"),      // multicast, reserved and broadcast
		netip.MustParsePrefix("2001::/23"),        // protocol assignments, such as Teredo's tunnels
		netip.MustParsePrefix("2001:db8::/32"),    // documentation
		netip.MustParsePrefix("2002::/16"),        // 6to4 tunnels
		netip.MustParsePrefix("3fff::/20"),        // documentation
	}
)
