// Package doctor checks whether a machine can run what Spawner is asked to run on it, and says what mends each problem.
// It changes nothing, and works before a start as well as beside one.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"spawner/agent"
	"spawner/domain"
	"spawner/internal/datadir"
	"spawner/internal/remedy"
)

// Machine is what runs here, or is to.
type Machine struct {
	DataDir datadir.Dir
	// Controllers is how this machine reaches them, with commas between the URLs.
	Controllers datadir.Address
	// Controller and Agent are nil for a role that it does not have.
	Controller *Controller
	Agent      *Agent
	// Files is nil if the network's files are not at hand.
	Files *domain.Configuration
}

// Controller is the settings of that role.
type Controller struct {
	Running bool
	// API and NATS are host:port. NATS is empty if it is not embedded.
	API, NATS   string
	DatabaseURL string
}

// Agent is the settings of that role.
type Agent struct {
	Runtime agent.RuntimeKind
	Ports   agent.PortRange
	// OnLoopback says that servers listen there, so that a proxy in Docker joins the machine's own network.
	OnLoopback   bool
	DiskHeadroom domain.Bytes
}

// Topic is what a finding is about.
type Topic string

// The topics.
const (
	OfDataDir    Topic = "data"
	OfDisk       Topic = "disk"
	OfDocker     Topic = "docker"
	OfContainers Topic = "containers"
	OfFirewall   Topic = "firewall"
	OfPorts      Topic = "ports"
	OfJava       Topic = "java"
	OfController Topic = "controller"
	OfClock      Topic = "clock"
	OfPostgreSQL Topic = "postgresql"
)

// Verdict is how a check came out.
type Verdict string

// The verdicts.
const (
	OK      Verdict = "ok"
	Skipped Verdict = "skipped"
	Warning Verdict = "warning"
	Failure Verdict = "failure"
)

// Finding is the outcome of one check.
type Finding struct {
	Topic   Topic   `json:"topic"`
	Verdict Verdict `json:"verdict"`
	Message string  `json:"message"`
	Remedy  string  `json:"remedy,omitempty"`
}

func (t Topic) found(verdict Verdict, format string, args ...any) Finding {
	return Finding{Topic: t, Verdict: verdict, Message: fmt.Sprintf(format, args...)}
}

func (f Finding) mendedBy(format string, args ...any) Finding {
	f.Remedy = fmt.Sprintf(format, args...)
	return f
}

// failed keeps an error's own remedy, if it has one.
func (t Topic) failed(err error, otherwise string) Finding {
	problem, command := remedy.Split(err)
	if command == "" {
		command = otherwise
	}
	return Finding{t, Failure, problem, command}
}

type check func(context.Context) []Finding

// Examine makes every check.
func (m Machine) Examine(ctx context.Context) []Finding {
	// It comes first, since the trial of containers listens on ports for a moment.
	ports := slices.Concat(m.controllerPorts(), m.serverPorts())
	return append(ports, inParallel(ctx, m.dataDir, m.disk, m.docker, m.java, m.controllers, m.clock, m.timeService, m.postgreSQL)...)
}

// Brief returns the problems that a start would not run into by itself.
func (m Machine) Brief(ctx context.Context) []Finding {
	ports := m.serverPorts()
	findings := slices.Concat(ports, inParallel(ctx, m.disk, m.Reachability, m.java, m.clock))
	return slices.DeleteFunc(findings, func(f Finding) bool { return f.Verdict == OK || f.Verdict == Skipped })
}

func inParallel(ctx context.Context, checks ...check) []Finding {
	findings := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for n, check := range checks {
		running.Go(func() { findings[n] = check(ctx) })
	}
	running.Wait()
	return slices.Concat(findings...)
}
