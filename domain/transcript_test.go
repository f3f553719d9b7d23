package domain

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the transcripts and the diagrams")

func assertFile(t *testing.T, path, content string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	}
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(saved), content, "if the change is right, run: go test ./domain -update")
}

// transcript alternates commands with their events and orders. It leaves out reports that change nothing.
type transcript struct{ strings.Builder }

func (s *transcript) record(n *scene, command any, effects Effects, err error) {
	if _, observed := command.(observation); s == nil || observed && err == nil && len(effects.Events)+len(effects.Orders) == 0 {
		return
	}
	fmt.Fprintf(s, "\n%s %s", n.now, strings.TrimPrefix(fmt.Sprintf("%T", command), "domain."))
	switch c := command.(type) {
	case Tick, KeepAlive, Configure:
	case Report:
		fmt.Fprintf(s, " %s %s", c.Runtimes[0].Instance, c.Runtimes[0].State)
	default:
		fmt.Fprintf(s, " %s", toJSON(command))
	}
	if err != nil {
		fmt.Fprintf(s, "\n  refused: %v", err)
	}
	for _, event := range effects.Events {
		fmt.Fprintf(s, "\n  %s", event.Fact.Type())
		if _, configured := command.(Configure); !configured || event.Actor == Spawner {
			fmt.Fprintf(s, " %s", toJSON(event.Fact))
		}
	}
	for _, order := range effects.Orders {
		fmt.Fprintf(s, "\n  => %s: %s %s", order.Host, order.Operation, order.Instance)
	}
}

var (
	drawnID    = regexp.MustCompile(`"(\w+)Id":"([A-Za-z0-9]{16})"`)
	playerUUID = regexp.MustCompile(`00000000-0000-0000-0000-0*(\w+)`)
	timeOfDay  = regexp.MustCompile(`2030-01-01T00:(\d\d:\d\d)\.\d{3}Z`)
	clutter    = regexp.MustCompile(`,"(checksum|resources|rules|stamp|commandId)":(\{[^}]*\}|"[^"]*")|,"(Session|Endpoint)":""|,"TPS":null`)
)

// readable numbers the IDs, and shows times as minutes and seconds.
func (s *transcript) readable() string {
	text, counts := clutter.ReplaceAllString(s.String(), ""), map[string]int{}
	for match := drawnID.FindStringSubmatch(text); match != nil; match = drawnID.FindStringSubmatch(text) {
		counts[match[1]]++
		text = strings.ReplaceAll(text, match[2], fmt.Sprintf("%s#%d", match[1], counts[match[1]]))
	}
	text = timeOfDay.ReplaceAllString(playerUUID.ReplaceAllString(text, "player#$1"), "$1")
	return strings.NewReplacer(`","`, " ", `,"`, " ", `":`, "=", `"`, "").Replace(strings.TrimSpace(text)) + "\n"
}

func TestTranscripts(t *testing.T) {
	for name, story := range map[string]func(*scene){
		"a_duel_from_queue_to_hub": func(n *scene) {
			n.configure(duel(), lobby())
			n.bootAll()
			session, i := n.play(1, 2)
			do(n, GameFinished{Instance: i.ID, Session: session.ID, Results: json.RawMessage(`{"winner": 1}`)})
			do(n, SendToHub{i.ID, playerIDs(1, 2)})
			n.join(n.named("lobby-1"), 1, 2)
			n.quit(i, 1, 2)
			n.remove(i)
		},
		"a_slow_boot_from_an_empty_pool": func(n *scene) {
			n.configure(with(duel(), Capacity{0, 5, 0, 0}))
			n.match(1, 2)
			i := n.launch(n.named("duel-1"))
			n.pass(60 * Second)
			do(n, ServerReady{Instance: i.ID})
		},
		"a_server_crashes_during_the_transfer": func(n *scene) {
			n.configure(with(duel(), Capacity{2, 2, 0, 2}))
			n.bootAll()
			n.match(1, 2)
			i := n.named("duel-1")
			n.join(i, 1)
			n.exit(i, OutOfMemory)
			n.remove(i)
		},
		"a_hub_is_renewed": func(n *scene) {
			spec := lobby()
			spec.Timeouts.InstanceLifetime, spec.Timeouts.Drain = 10*Minute, Minute
			n.configure(spec)
			old := n.boot("lobby-1")
			n.join(old, 1)
			n.pass(10 * Minute)
			n.boot("lobby-2")
			n.pass(45 * Second)
			n.join(n.named("lobby-2"), 1)
			n.quit(old, 1)
		},
		"a_host_is_lost_and_returns": func(n *scene) {
			n.configure(lobby())
			old := n.boot("lobby-1")
			n.join(old, 1)
			n.addHost("host-b", 10)
			n.agents["host-a"].cut, n.mute[old.ID] = true, true
			n.pass(30 * Second)
			n.boot("lobby-2")
			n.pass(40 * Second)
			n.agents["host-a"].cut = false
			n.pass(5 * Second)
			n.vanish(old, 1)
			n.pass(10 * Second)
			n.remove(old)
		},
		"a_variant_hangs_until_it_is_blocked": func(n *scene) {
			n.settings.StartRetryLimit = 1
			n.configure(lobby())
			first := n.launch(n.named("lobby-1"))
			n.pass(90 * Second)
			n.remove(first)
			n.pass(Second)
			probe := n.launch(n.named("lobby-1"))
			n.pass(90 * Second)
			n.exit(probe, ServerExited)
			do(n, RetryStartup{"lobby", "lobby", 1})
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := newScene(t)
			n.script = new(transcript)
			story(n)
			assertFile(t, filepath.Join("testdata", name+".txt"), n.script.readable())
		})
	}
}

func arrowsOf[S ~string](m Machine[S]) (arrows []string) {
	for pair := range m.arrows {
		arrows = append(arrows, string(pair[0]+">"+pair[1]))
	}
	return arrows
}

func TestMachinesHaveExactlyTheDeclaredArrows(t *testing.T) {
	for name, arrows := range map[string][]string{
		"instance": arrowsOf(InstanceMachine), "session": arrowsOf(SessionMachine),
		"health": arrowsOf(HostHealthMachine), "admin": arrowsOf(HostAdminMachine), "incident": arrowsOf(IncidentMachine),
		"job": arrowsOf(JobMachine),
	} {
		declared := slices.DeleteFunc(slices.Clone(declaredArrows[name]), func(arrow string) bool { return arrow[0] == '>' })
		assert.ElementsMatch(t, declared, arrows, name)
	}
}

func TestTheDocumentedDiagramsAreCurrent(t *testing.T) {
	const path = "../docs/reference/states.md"
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	diagrams := []func() (string, error){
		InstanceMachine.Diagram, SessionMachine.Diagram, HostHealthMachine.Diagram, HostAdminMachine.Diagram, IncidentMachine.Diagram,
		JobMachine.Diagram,
	}
	blocks := regexp.MustCompile("(?s)```mermaid\n.*?```")
	require.Len(t, blocks.FindAll(page, -1), len(diagrams))
	assertFile(t, path, blocks.ReplaceAllStringFunc(string(page), func(string) string {
		diagram, err := diagrams[0]()
		require.NoError(t, err)
		diagrams = diagrams[1:]
		return "```mermaid\n" + diagram + "```"
	}))
}
