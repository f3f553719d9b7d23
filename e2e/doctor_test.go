package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/cmd/spawner/doctor"
	"spawner/domain"
	"spawner/internal/testkit"
	"spawner/internal/testkit/dockertest"
	"spawner/internal/testkit/pgtest"
)

// report is what `spawner doctor` found.
type report []doctor.Finding

// examine runs the doctor, and requires that it fails exactly if a check does, and has a remedy for each problem.
func examine(t testing.TB, args ...string) (findings report) {
	t.Helper()
	output, err := tryRun(append(args, "--json")...)
	require.NoError(t, json.Unmarshal([]byte(output), &findings), "the doctor ended with: %v", err)
	require.Equal(t, slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Verdict == doctor.Failure }), err != nil, output)
	for _, f := range findings {
		assert.False(t, f.Remedy == "" && (f.Verdict == doctor.Failure || f.Verdict == doctor.Warning), f)
	}
	return findings
}

func (s *site) examine(flags ...string) report {
	s.t.Helper()
	return examine(s.t, slices.Concat([]string{"doctor"}, s.controllerFlags(), agentFlags(s.ports), flags)...)
}

// about returns the first finding of a topic with that verdict.
func (r report) about(t testing.TB, topic doctor.Topic, verdict doctor.Verdict) doctor.Finding {
	t.Helper()
	n := slices.IndexFunc(r, func(f doctor.Finding) bool { return f.Topic == topic && f.Verdict == verdict })
	require.GreaterOrEqual(t, n, 0, "no %s about %s in %v", verdict, topic, r)
	return r[n]
}

func (r report) failures() report {
	return slices.DeleteFunc(slices.Clone(r), func(f doctor.Finding) bool { return f.Verdict != doctor.Failure })
}

// publicProxy is a group of one mute proxy.
func publicProxy(port int, enabled bool) files {
	return files{"groups/edge.yml": fmt.Sprintf(`id: edge
type: proxy
enabled: %t
variants: [{id: mute}]
public: {port: %d}
capacity: {minimum_instances: 1, maximum_instances: 1, minimum_warm_instances: 1, maximum_warm_instances: 1}
timeouts: {startup: 30m}
`, enabled, port)}
}

func shell(t testing.TB, line string) {
	t.Helper()
	output, err := exec.Command("sh", "-ec", line).CombinedOutput()
	require.NoError(t, err, "%s: %s", line, output)
}

func TestTheDoctorChangesNothingAndIsContentBeforeAndBesideUp(t *testing.T) {
	t.Parallel()
	s := newSite(t, publicProxy(takePorts(1), true))
	before := s.examine()
	assert.Empty(t, before.failures())
	before.about(t, doctor.OfPostgreSQL, doctor.OK)
	assert.NoDirExists(t, s.data)

	up := s.up()
	s.servers("edge", 1)
	assert.NotContains(t, up.output.String(), "remedy=")
	beside := examine(t, "doctor", "--data-dir", s.data)
	assert.Empty(t, beside.failures())
	assert.Contains(t, beside.about(t, doctor.OfController, doctor.OK).Message, s.listen)

	var invitation wire.Invitation
	require.NoError(t, json.Unmarshal([]byte(s.run("host", "add", "--json")), &invitation))
	joining := []string{"doctor", "--data-dir", filepath.Join(t.TempDir(), "new"), "--runtime", "process", "--join", invitation.Token}
	assert.Contains(t, examine(t, joining...).about(t, doctor.OfClock, doctor.OK).Message, "agrees")
	up.stop(t)
	examine(t, joining...).about(t, doctor.OfController, doctor.Failure)
}

func TestTheDoctorNamesWhatWouldFail(t *testing.T) {
	t.Parallel()
	public := takePorts(1)
	s := newSite(t, publicProxy(public, true))
	s.write(files{
		"templates/future/variant.yml": "id: future\nrevision: 1\ndocker: {image: 'java:1', memory: 1G, cpu: 1}\ncommand: [java]\n" +
			"environment: {PATH: /nowhere, JAVA_HOME: /nowhere}\n",
		"groups/future.yml": strings.ReplaceAll(hub("future")["groups/future.yml"], mute, "future"),
	})
	occupy := func(address string) net.Listener {
		listener, err := net.Listen("tcp", address)
		require.NoError(t, err)
		t.Cleanup(func() { _ = listener.Close() })
		return listener
	}
	api := occupy(s.listen)
	occupy(fmt.Sprintf("127.0.0.1:%d", public))
	flags := []string{"--ports", fmt.Sprint(public), "--disk-headroom", "16384G"}

	failures := s.examine(append(flags, "--database-url", "postgres://"+newAddress()+"/none")...).failures()
	problems := []string{"every port of", "group edge cannot have port", "below the headroom", "variant future"}
	for _, problem := range append(problems, "the API cannot listen", "connect to the database") {
		assert.Contains(t, fmt.Sprint(failures), problem)
	}
	assert.Len(t, failures, 6)

	require.NoError(t, api.Close())
	up := s.up(flags...)
	for _, problem := range problems {
		up.await(t, problem)
	}
	eventually(t, func(c *assert.CollectT) {
		assert.Regexp(c, `no host takes work: \S+ has \d+ MiB of disk free`, s.status())
	})
}

func TestTheDoctorAsksADatabaseOfYourOwnAndAControllersClock(t *testing.T) {
	t.Parallel()
	pgtest.Require(t)
	late := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Date", time.Now().Add(-time.Hour).UTC().Format(http.TimeFormat))
	}))
	defer late.Close()
	findings := examine(t, "doctor", "--data-dir", t.TempDir(), "--runtime", "process", "--url", late.URL)
	assert.Contains(t, findings.about(t, doctor.OfClock, doctor.Warning).Message, "1h0m")

	s := newSite(t, hub("lobby"))
	s.controller()
	url := "postgres:///postgres?user=spawner&host=" + filepath.Join(s.data, "postgres", "data")
	assert.Contains(t, s.examine("--database-url", url).about(t, doctor.OfPostgreSQL, doctor.OK).Message, "keeps sessions")
}

func TestAFirewallThatCutsContainersOffIsNamedWithTheRuleThatMendsIt(t *testing.T) {
	t.Parallel()
	for tool, closeInput := range map[string]string{
		"nft": `nft 'add table inet filter; add chain inet filter input { type filter hook input priority 0; policy drop; };
			add rule inet filter input iif lo accept; add rule inet filter input ct state established accept'`,
		// A rejection looks like a port on which nothing listens.
		"iptables": `iptables -A INPUT -i lo -j ACCEPT; iptables -A INPUT -m conntrack --ctstate ESTABLISHED -j ACCEPT
			iptables -A INPUT -j REJECT`,
	} {
		t.Run(tool, func(t *testing.T) {
			dockertest.Run(t, func(t *testing.T, engine *dockertest.Engine) {
				testkit.RequireProgram(t, tool)
				mend := func(f doctor.Finding) {
					require.Regexp(t, "^sudo "+tool+" ", f.Remedy)
					shell(t, strings.TrimPrefix(f.Remedy, "sudo "))
				}
				engine.ImportImage(t, standInImage, binary())
				s := newSite(t, standInNetwork("0.0.0.0", time.Second))
				s.write(publicProxy(25565, true))
				shell(t, closeInput)

				findings := s.examine("--runtime", "docker")
				way := findings.about(t, doctor.OfContainers, doctor.Failure)
				mend(findings.about(t, doctor.OfFirewall, doctor.Warning))
				s.examine("--runtime", "docker").about(t, doctor.OfFirewall, doctor.OK)
				assertEngineIsEmpty(t, engine, 1)

				s.write(publicProxy(25565, false))
				s.up("--runtime", "docker").await(t, way.Remedy)
				eventually(t, func(c *assert.CollectT) { assert.Contains(c, s.status(), way.Remedy) })

				mend(way)
				awaitRunning(t, s, "lobby")
				examine(t, "doctor", "--data-dir", s.data).about(t, doctor.OfContainers, doctor.OK)
			})
		})
	}
}

func awaitRunning(t *testing.T, s *site, group domain.GroupID) {
	t.Helper()
	operator := s.operator()
	eventually(t, func(c *assert.CollectT) {
		groups, err := operator.Groups(t.Context())
		require.NoError(c, err)
		assert.True(c, slices.ContainsFunc(groups, func(g wire.Group) bool { return g.ID == group && g.Census.WarmReady > 0 }))
	})
}

func TestRootlessDockerIsRefusedForAControllerOnLoopback(t *testing.T) {
	t.Parallel()
	engine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte(`{"SecurityOptions": ["name=rootless"]}`))
	}))
	defer engine.Close()
	s, host := newSite(t, hub("lobby")), "DOCKER_HOST=tcp://"+engine.Listener.Addr().String()
	_, err := tryRun(append([]string{host, "up"}, s.controllerFlags()...)...)
	require.ErrorContains(t, err, "containers of rootless Docker cannot reach")
	findings := examine(t, append([]string{host, "doctor"}, s.controllerFlags()...)...)
	assert.Contains(t, findings.about(t, doctor.OfDocker, doctor.Failure).Message, "rootless")
}

func TestWithoutDockerTheErrorNamesTheOtherRuntime(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	_, err := tryRun(append([]string{"DOCKER_HOST=unix://" + filepath.Join(os.TempDir(), "no-such.sock"), "up"}, s.controllerFlags()...)...)
	require.ErrorContains(t, err, "--runtime process")
}
