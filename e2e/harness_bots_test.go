package e2e

import (
	"crypto/md5"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/testkit"
)

// minecraftDir holds a real Minecraft server and client, from npm.
const minecraftDir = "testdata/minecraft"

// javaPatience also covers the start of a few JVMs.
const javaPatience = 3 * patience

// requireNode returns the path of a Node that can run the bots.
func requireNode(t testing.TB) string {
	node := testkit.RequireProgram(t, "node")
	if exec.Command(node, "--eval", "process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)").Run() != nil {
		testkit.Missing(t, "Node 22 or later")
	}
	if _, err := os.Stat(filepath.Join(minecraftDir, "node_modules/mineflayer")); err != nil {
		testkit.Missing(t, "`npm ci` to have run in e2e/"+minecraftDir)
	}
	return node
}

// crowd is one process of mineflayer bots.
type crowd struct {
	t      testing.TB
	orders *json.Encoder
	bots   sync.Map // by name
}

type botOrder struct {
	Verb     string `json:"verb"`
	Bot      string `json:"bot"`
	Text     string `json:"text,omitempty"`
	Endpoint string `json:"endpoint,omitempty"`
	Protocol int    `json:"protocol,omitempty"`
}

type botEventKind string

const (
	botSaid    botEventKind = "said"
	botRead    botEventKind = "read"
	botSpawned botEventKind = "spawned"
	botKicked  botEventKind = "kicked"
	botLeft    botEventKind = "disconnected"
	// botSaw has the lines of a sign that changed, or the items of a menu in JSON.
	botSaw botEventKind = "saw"
	// botTransferred is followed by a new login at the address in its text.
	botTransferred botEventKind = "transferred"
)

type botEvent struct {
	Bot  string
	Kind botEventKind
	Text string
	At   time.Duration // by the crowd's clock
}

// ends reports whether the bot is off the network.
func (e botEvent) ends() bool { return e.Kind == botKicked || e.Kind == botLeft }

func newCrowd(t testing.TB) *crowd {
	node := exec.Command(requireNode(t), filepath.Join(minecraftDir, "bots.js"))
	orders, err := node.StdinPipe()
	require.NoError(t, err)
	events, sink, err := os.Pipe()
	require.NoError(t, err)
	defer sink.Close()
	node.ExtraFiles = []*os.File{sink}
	supervise(t, node)

	c := &crowd{t: t, orders: json.NewEncoder(orders)}
	go func() {
		defer events.Close()
		var event botEvent
		for lines := json.NewDecoder(events); lines.Decode(&event) == nil; {
			b, _ := c.bots.Load(event.Bot)
			b.(*bot).events <- event
		}
	}()
	return c
}

// bot is one player, with what has befallen it and the test has yet to look at.
type bot struct {
	*crowd
	name   string
	events chan botEvent
	// chat is what the test has seen it read.
	chat []string
}

// connect begins a login, in the version of Minecraft that has that protocol.
func (c *crowd) connect(name, endpoint string, protocol int) *bot {
	b := &bot{crowd: c, name: name, events: make(chan botEvent, 10_000)}
	c.bots.Store(name, b)
	b.order(botOrder{Verb: "join", Endpoint: endpoint, Protocol: protocol})
	return b
}

// id is what a proxy in offline mode makes of the name: an MD5 UUID with no namespace.
func (b *bot) id() domain.PlayerID {
	id := md5.Sum([]byte("OfflinePlayer:" + b.name))
	id[6], id[8] = id[6]&0x0f|0x30, id[8]&0x3f|0x80
	return domain.PlayerID(id)
}

func (b *bot) order(order botOrder) {
	order.Bot = b.name
	require.NoError(b.t, b.orders.Encode(order))
}

func (b *bot) say(text string) { b.order(botOrder{Verb: "say", Text: text}) }

// hit strikes the nearest player, if there is one.
func (b *bot) hit() { b.order(botOrder{Verb: "hit"}) }

func (b *bot) quit() { b.order(botOrder{Verb: "quit"}) }

// await skips to the next event of a kind whose text matches. The bot must stay on the network until then.
func (b *bot) await(kind botEventKind, pattern string) botEvent {
	b.t.Helper()
	text := regexp.MustCompile(pattern)
	for deadline := time.After(javaPatience); ; {
		select {
		case event := <-b.events:
			if event.Kind == botRead {
				b.chat = append(b.chat, event.Text)
			}
			if event.Kind == kind && text.MatchString(event.Text) {
				return event
			}
			require.False(b.t, event.ends(), "%s was %s (%s) before it %s %q", b.name, event.Kind, event.Text, kind, pattern)
		case <-deadline:
			require.FailNow(b.t, "the wait is over", "%s never %s %q", b.name, kind, pattern)
		}
	}
}

func (b *bot) reads(pattern string) string {
	b.t.Helper()
	return b.await(botRead, pattern).Text
}

func (b *bot) spawns() botEvent {
	b.t.Helper()
	return b.await(botSpawned, "")
}

// unavailable is the proxy's answer when no controller is quick enough, as on a busy machine.
const unavailable = "Matchmaking is not available"

// asks repeats a command until a controller has dealt with it, and requires that answer.
func (b *bot) asks(command, answer string) {
	b.t.Helper()
	for deadline := time.Now().Add(javaPatience); time.Now().Before(deadline); {
		b.say(command)
		if regexp.MustCompile(answer).MatchString(b.reads(answer + "|" + unavailable)) {
			return
		}
	}
	require.FailNow(b.t, "no controller answered "+command)
}
