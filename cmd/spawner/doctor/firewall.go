package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"spawner/internal/remedy"
)

// firewall is the tool whose rules decide. A rule added with another would not outrank them.
type firewall struct {
	ufw bool
	// chain is a chain of nftables, as "inet filter input". With neither, it is iptables.
	chain string
}

var ufwEnabled = regexp.MustCompile(`(?m)^ENABLED=yes`)

func findFirewall(ctx context.Context) firewall {
	if settings, _ := os.ReadFile("/etc/ufw/ufw.conf"); ufwEnabled.Match(settings) {
		return firewall{ufw: true}
	}
	if chains, err := exec.CommandContext(ctx, "nft", "--json", "list", "chains").Output(); err == nil {
		return firewall{chain: inputChain(chains)}
	}
	// Only root may list the chains. This is the one in the file that the service comes with.
	if exec.CommandContext(ctx, "systemctl", "is-active", "--quiet", "nftables").Run() == nil {
		return firewall{chain: "inet filter input"}
	}
	return firewall{}
}

// inputChain prefers one that drops by default. It is empty if that is iptables' own.
func inputChain(listing []byte) (found string) {
	var ruleset struct {
		Nftables []struct {
			Chain struct{ Family, Table, Name, Hook, Type, Policy string }
		}
	}
	_ = json.NewDecoder(bytes.NewReader(listing)).Decode(&ruleset) // what cannot be read has no chains
	for _, entry := range ruleset.Nftables {
		c := entry.Chain
		if c.Hook != "input" || c.Type != "filter" || c.Family != "inet" && c.Family != "ip" {
			continue
		}
		name := c.Family + " " + remedy.Quote(c.Table) + " " + remedy.Quote(c.Name)
		if c.Family == "ip" && c.Name == "INPUT" {
			name = ""
		}
		if c.Policy == "drop" {
			return name
		} else if name != "" {
			found = name
		}
	}
	return found
}

// allow returns the command that opens a port to one interface, whose name may end in *, or else to all.
func (f firewall) allow(from, port string) string {
	only := func(format, name string) string {
		if from == "" {
			return ""
		}
		return fmt.Sprintf(format, remedy.Quote(name))
	}
	switch plus := strings.ReplaceAll(from, "*", "+"); {
	case f.ufw:
		return "sudo ufw allow in" + only(" on %s", plus) + " to any port " + port + " proto tcp"
	case f.chain != "":
		return "sudo nft insert rule " + f.chain + only(" iifname %s", from) + " tcp dport " + port + " accept"
	default:
		return "sudo iptables -I INPUT" + only(" -i %s", plus) + " -p tcp --dport " + port + " -j ACCEPT"
	}
}

// untriedFirewall is for a machine with no container to try it from: what it sends to itself passes by loopback.
func (m Machine) untriedFirewall(ctx context.Context) (findings []Finding) {
	for _, proxy := range m.proxies() {
		if port := strconv.Itoa(int(proxy.Public.Port)); !proxy.Public.AddrPort().Addr().IsLoopback() {
			findings = append(findings, OfFirewall.found(Skipped, "port %s cannot be tried without Docker; if players time out, open it", port).
				mendedBy("%s", findFirewall(ctx).allow("", port)))
		}
	}
	return findings
}
