package doctor

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"syscall"

	"spawner/agent"
	"spawner/domain"
)

func (m Machine) controllerPorts() (findings []Finding) {
	if m.Controller == nil || m.Controller.Running {
		return nil
	}
	for _, use := range []struct{ name, flag, address string }{
		{"the API", "--listen", m.Controller.API}, {"NATS", "--nats-listen", m.Controller.NATS},
	} {
		if use.address == "" {
			continue
		}
		if err := tryListening(use.address); err != nil {
			findings = append(findings, OfPorts.found(Failure, "%s cannot listen: %v", use.name, err).
				mendedBy("spawner up %s %s", use.flag, freeAddressAfter(use.address, err)))
		} else {
			findings = append(findings, OfPorts.found(OK, "%s is free for %s", use.address, use.name))
		}
	}
	return findings
}

func tryListening(address string) error {
	listener, err := net.Listen("tcp", address)
	if err == nil {
		err = listener.Close()
	}
	return err
}

// freeAddressAfter goes in steps of ten, since NATS takes the port after the API's.
func freeAddressAfter(address string, failure error) string {
	host, text, _ := net.SplitHostPort(address)
	port, _ := strconv.Atoi(text)
	if !errors.Is(failure, syscall.EADDRINUSE) {
		host, port = "127.0.0.1", 1337
	}
	for range 100 {
		if address = net.JoinHostPort(host, strconv.Itoa(port)); tryListening(address) == nil {
			break
		}
		port += 10
	}
	return address
}

func (m Machine) serverPorts() (findings []Finding) {
	if m.Agent == nil {
		return nil
	}
	site, _ := agent.SiteOf(m.DataDir.Agent()) // the check of the data directory names what cannot be read
	ours := site.Ports()
	usable := func(endpoint netip.AddrPort) bool {
		return slices.Contains(ours, endpoint.Port()) || agent.PortFree(endpoint)
	}

	ports := m.Agent.Ports
	finding := OfPorts.found(Failure, "other programs hold every port of %s, or this user may not take them", ports).
		mendedBy("export SPAWNER_PORTS=%s", otherPorts(ports))
	for offset := range ports.Size() {
		if usable(netip.AddrPortFrom(netip.IPv4Unspecified(), ports.First+uint16(offset))) {
			finding = OfPorts.found(OK, "servers have ports in %s", ports)
			break
		}
	}
	findings = append(findings, finding)
	if m.Files == nil {
		return append(findings, OfPorts.found(Skipped, "the proxies' ports are known only with --dir"))
	}
	for _, proxy := range m.proxies() {
		if port := proxy.Public.Port; usable(proxy.Public.AddrPort()) {
			findings = append(findings, OfPorts.found(OK, "group %s can have port %d", proxy.ID, port))
		} else {
			taken := OfPorts.found(Failure, "group %s cannot have port %d: stop what holds it, or change it in %s", proxy.ID, port, proxy.File)
			findings = append(findings, taken.mendedBy("sudo ss -ltnp 'sport = :%d'  # names what holds it", port))
		}
	}
	return findings
}

func otherPorts(taken agent.PortRange) agent.PortRange {
	if taken != agent.DefaultPorts {
		return agent.DefaultPorts
	}
	return agent.PortRange{First: 22000, Last: 23999}
}

func (m Machine) proxies() []domain.GroupSpec {
	if m.Files == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(m.Files.Groups), func(g domain.GroupSpec) bool { return !g.Enabled || !g.IsProxy() })
}

// handsOver reports whether some proxy of the group joins the machine's own network, in order to hand its port over.
func (m Machine) handsOver(g domain.GroupSpec) bool {
	return g.Type == domain.Proxy && slices.ContainsFunc(m.Files.Variants, func(v domain.Variant) bool {
		return v.SharesPorts() && slices.ContainsFunc(g.Variants, func(choice domain.VariantChoice) bool { return choice.ID == v.ID })
	})
}
