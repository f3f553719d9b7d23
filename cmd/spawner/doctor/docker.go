package doctor

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"spawner/agent"
	"spawner/agent/docker"
)

func (m Machine) docker(ctx context.Context) []Finding {
	if m.Agent == nil {
		return nil
	}
	if m.Agent.Runtime != agent.Docker {
		return append([]Finding{OfDocker.found(Skipped, "servers run as processes")}, m.untriedFirewall(ctx)...)
	}
	runtime, err := docker.New(ctx)
	if err != nil {
		return []Finding{OfDocker.failed(err, "unset DOCKER_HOST DOCKER_CERT_PATH DOCKER_TLS_VERIFY")}
	}
	defer runtime.Disconnect()
	if err := runtime.CheckControllers(m.controllerURLs()); err != nil {
		return []Finding{OfDocker.failed(err, "")}
	}
	engine := OfDocker.found(OK, "Docker %s answers", runtime.Version())
	if !runtime.EnforcesLimits() {
		engine = OfDocker.found(Warning, "Docker lacks the cgroup controller for CPU or memory, so it does not enforce that limit").
			mendedBy("docker info 2>&1 | grep WARNING  # names the controller to enable, or to delegate to a rootless engine")
	}
	return append([]Finding{engine}, m.Reachability(ctx)...)
}

// Reachability tries from a container whether servers reach the controllers, and players the proxies.
func (m Machine) Reachability(ctx context.Context) []Finding {
	if m.Agent.Runtime != agent.Docker {
		return nil
	}
	var public []uint16
	for _, proxy := range m.proxies() {
		// Any other proxy's port is published by Docker, past the input chain.
		if (m.Agent.OnLoopback || m.handsOver(proxy)) && proxy.Public.AddrPort().Addr().IsUnspecified() {
			public = append(public, proxy.Public.Port)
		}
	}
	trial, err := m.try(ctx, public)
	if errors.Is(err, docker.ErrNoTrial) {
		return []Finding{OfContainers.found(Skipped, "%v", err)}
	} else if err != nil {
		return []Finding{OfContainers.found(Warning, "a container could not be tried: %v", err).
			mendedBy("docker run --rm hello-world  # tries Docker alone")}
	}
	var findings []Finding
	anyReached := slices.ContainsFunc(trial.Controllers, func(a docker.Attempt) bool { return a.Failure == "" })
	for _, attempt := range trial.Controllers {
		finding := judgeWay(ctx, attempt, trial.Bridge)
		if finding.Verdict == Failure && anyReached {
			finding.Verdict = Warning
		}
		findings = append(findings, finding)
	}
	for _, attempt := range trial.Ports {
		if port := portOf(attempt.Address); attempt.Failure == "" {
			findings = append(findings, OfFirewall.found(OK, "the proxy's port %s is open on this machine", port))
		} else if attempt.Inbound {
			closed := OfFirewall.found(Warning, "the firewall closes the proxy's port %s, at least to some callers", port)
			findings = append(findings, closed.mendedBy("%s", findFirewall(ctx).allow("", port)))
		}
	}
	return findings
}

func (m Machine) try(ctx context.Context, ports []uint16) (docker.Trial, error) {
	runtime, err := docker.New(ctx)
	if err != nil {
		return docker.Trial{}, err
	}
	defer runtime.Disconnect()
	site, _ := agent.SiteOf(m.DataDir.Agent()) // the check of the data directory names what cannot be read
	site.ControllerURLs = m.controllerURLs()
	return runtime.Try(ctx, site, ports)
}

func judgeWay(ctx context.Context, attempt docker.Attempt, bridge string) Finding {
	switch {
	case attempt.Failure == "":
		return OfContainers.found(OK, "a container reaches the controller at %s", attempt.Address)
	case attempt.Inbound:
		return OfContainers.found(Failure, "the firewall keeps containers from the controller at %s", attempt.Address).
			mendedBy("%s", findFirewall(ctx).allow(bridge, portOf(attempt.Address)))
	}
	conn, err := (&net.Dialer{Timeout: 2 * time.Second}).DialContext(ctx, "tcp", attempt.Address)
	if err != nil {
		return OfContainers.found(Skipped, "this machine itself does not reach the controller at %s", attempt.Address)
	}
	defer conn.Close()
	finding := OfContainers.found(Failure, "this machine reaches the controller at %s, but its containers do not: %s",
		attempt.Address, attempt.Failure)
	if _, err := netip.ParseAddrPort(attempt.Address); err != nil {
		return finding.mendedBy("spawner agent --url https://%s", conn.RemoteAddr())
	}
	return finding.mendedBy("sudo systemctl restart docker  # restores its rules after a firewall's reload, and stops its containers")
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address) // the trial made it
	return port
}

func (m Machine) controllerURLs() []string {
	return strings.FieldsFunc(m.Controllers.URL, func(r rune) bool { return r == ',' || r == ' ' })
}
