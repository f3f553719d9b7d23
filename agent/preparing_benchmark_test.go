package agent_test

import (
	"flag"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	system "github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"

	"spawner/agent/configurator"
	"spawner/agent/mcping"
	"spawner/domain"
	"spawner/internal/testkit"
)

var (
	serverJar = flag.String("server-jar", "../bridge/example-minestom/target/last-standing-minestom.jar", "what OrderToReady starts")
	serverIs  = flag.String("server-configurator", string(domain.PaperBehindVelocity), "the configurator of that jar")
)

// BenchmarkOrderToReady sets a prepared start of a real server against "cp -r" and "java -jar", in turns, and reports medians.
// Each ends with the first answer to a status ping. The CPU is that of the server, and of the agent or the copy.
func BenchmarkOrderToReady(b *testing.B) {
	jar, err := os.ReadFile(*serverJar)
	if err != nil {
		b.Skip("build it with mvn -f bridge verify: ", err)
	}
	const secret = "forwarding-secret"
	h, template := newHost(b, processes(testkit.RequireProgram(b, "java"), "-Xmx512M", "-jar", "server.jar")), b.TempDir()
	require.NoError(b, os.CopyFS(template, fstest.MapFS{
		"server.jar":                {Data: jar},
		"plugins/bStats/config.txt": {Data: []byte("enabled=false\nserver-uuid=00000000-0000-0000-0000-000000000000\n")},
	}))
	h.variant.Layers, h.variant.Configurator = []domain.Layer{h.layerOf(template)}, domain.Configurator(*serverIs)
	h.secrets, h.grace = map[domain.SecretName]string{domain.ForwardingSecret: secret}, domain.Millisecond
	h.variant.Resources = domain.Resources{CPU: 2000, Memory: domain.GiB}
	h.config.Logger = slog.New(slog.DiscardHandler)
	h.restart()

	ordered := func(costs *startCosts) domain.InstanceID {
		order := h.startOrder()
		costs.measure(b, func() (endpoint string, pid int) {
			return h.obeyed(order, domain.RuntimeRunning).Endpoint, h.pidOf(order.Instance)
		})
		return order.Instance
	}
	plain := func(costs *startCosts) {
		bind := netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), h.config.Ports.Last)
		server := exec.Command(h.variant.Command[0], h.variant.Command[1:]...)
		server.Dir, server.Env = filepath.Join(b.TempDir(), "data"), []string{
			"SPAWNER_URL=" + h.config.ControllerURLs[0], fmt.Sprint("SPAWNER_PORT=", bind.Port()),
			"SPAWNER_INSTANCE_ID=plain", "SPAWNER_GROUP=lobby", "SPAWNER_TOKEN=any",
		}
		server.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // as the agent's have, since Linux shares the CPU out by session
		_, err := server.StdinPipe()
		require.NoError(b, err)
		costs.measure(b, func() (string, int) {
			require.NoError(b, exec.Command("cp", "-r", template, server.Dir).Run())
			require.NoError(b, configurator.Apply(h.variant.Configurator, server.Dir, configurator.Settings{Bind: bind, ForwardingSecret: secret}))
			require.NoError(b, server.Start())
			return bind.String(), server.Process.Pid
		})
		require.NoError(b, server.Process.Kill())
		_ = server.Wait()
	}

	var prepared, byHand startCosts
	plain(&byHand)
	first := ordered(&prepared)
	h.awaitPrepared("archive")
	h.obeyed(stopOrder(first), domain.RuntimeRemoved)
	for b.Loop() {
		plain(&byHand)
		h.obeyed(stopOrder(ordered(&prepared)), domain.RuntimeRemoved)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(prepared.time.median(), "ready-ms")
	b.ReportMetric(prepared.cpu.median(), "cpu-ms")
	b.ReportMetric(byHand.time.median(), "plain-ready-ms")
	b.ReportMetric(byHand.cpu.median(), "plain-cpu-ms")
	b.ReportMetric(prepared.time.median()/byHand.time.median(), "x-time")
	b.ReportMetric(prepared.cpu.median()/byHand.cpu.median(), "x-cpu")
}

type startCosts struct{ time, cpu samples }

func (c *startCosts) measure(b *testing.B, start func() (endpoint string, pid int)) {
	before := ownCPU()
	var server system.Process
	c.time.time(func() {
		endpoint, pid := start()
		server.Pid = int32(pid)
		require.Eventually(b, func() bool {
			_, err := mcping.Ping(b.Context(), endpoint)
			return err == nil
		}, 4*patience, 2*glance)
	})
	used, err := server.Times()
	require.NoError(b, err)
	c.cpu = append(c.cpu, ownCPU()-before+time.Duration((used.User+used.System)*float64(time.Second)))
}

// ownCPU includes the children that have ended.
func ownCPU() (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var used syscall.Rusage
		_ = syscall.Getrusage(who, &used)
		total += time.Duration(used.Utime.Nano() + used.Stime.Nano())
	}
	return total
}
