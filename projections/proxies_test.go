package projections_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/database"
	"spawner/internal/testkit/pgtest"
	"spawner/projections/stage"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// listen returns a function that lists the stream's news since its last call, but for the registry's routine.
func listen(t *testing.T, s *stage.Stage) func() []string {
	follower := s.Follower()
	subscription := follower.Proxies.Subscribe()
	return func() (news []string) {
		t.Helper()
		s.Commit()
		require.NoError(t, follower.CatchUp(t.Context()))
		frames, err := subscription.Take()
		require.NoError(t, err)
		for line := range bytes.Lines(frames) {
			var envelope wire.Envelope[struct {
				Reason, SessionID string
				Games             []string
				Players           []domain.PlayerID
				Silent            bool
			}]
			if data, found := bytes.CutPrefix(line, []byte("data:")); found {
				require.NoError(t, json.Unmarshal(data, &envelope))
			}
			switch p := envelope.Payload; {
			case p.Games != nil:
				news = append(news, fmt.Sprint(envelope.Type, " ", p.Games))
			case p.Silent:
				news = append(news, fmt.Sprint(envelope.Type, " silent"))
			case envelope.Type == wire.TransferPlayers:
				news = append(news, fmt.Sprintf("%s match=%t%s", envelope.Type, p.SessionID != "", numbers(p.Players)))
			case p.Reason != "":
				news = append(news, fmt.Sprint(envelope.Type, " ", p.Reason, numbers(p.Players)))
			}
		}
		return news
	}
}

func numbers(players []domain.PlayerID) string {
	var text strings.Builder
	for _, player := range players {
		for number := range 10 {
			if stage.Player(number) == player {
				fmt.Fprint(&text, " ", number)
			}
		}
	}
	return text.String()
}

func TestTheProxyStreamTellsOfEveryWait(t *testing.T) {
	s := newStage(t)
	s.AddHost("host", 10)
	s.Configure(stage.Duel("duel", 0))
	news := listen(t, s)
	assert.Equal(t, []string{"REGISTRY_SNAPSHOT [duel]"}, news(), "a game needs no server to be listed")

	s.Enqueue("duel", stage.Player(1))
	assert.Equal(t, []string{"PLAYERS_WAITING QUEUED 1"}, news())
	match := s.Session(s.Enqueue("duel", stage.Player(2)).Session)
	assert.Equal(t, []string{"PLAYERS_WAITING SERVER_STARTING 1", "PLAYERS_WAITING SERVER_STARTING 2"}, news())
	s.Obey()
	assert.Equal(t, []string{"TRANSFER_PLAYERS match=true 1 2"}, news())

	arena, transfer := match.Instance, s.TransferOf(stage.Player(1))
	s.Join(arena, stage.Player(2))
	refusal := domain.AbandonTransfer{Transfer: transfer.ID, Player: stage.Player(1), Generation: transfer.Generation, Refused: true}
	stage.Do(s, domain.Operator, refusal)
	assert.Equal(t, []string{"TICKET_CLOSED REFUSED 1", "PLAYERS_WAITING PLAYER_MISSING 2"}, news())

	s.Wait(2 * domain.Minute)
	assert.Equal(t, []string{"PLAYERS_WAITING RETURNED 2", "PLAYERS_WAITING NO_HUB 2"}, news())

	hub := stage.Hub("lobby", 1)
	hub.Timeouts.Health = 5 * domain.Second
	s.Configure(hub, stage.Duel("arcade", 0))
	s.Obey()
	s.Wait(hub.Timeouts.Health)
	assert.Equal(t, []string{"GAMES_CHANGED [arcade duel]", "TRANSFER_PLAYERS match=false 2", "SERVER_UNREGISTERED silent"}, news())

	closed := stage.Duel("duel", 0)
	closed.Enabled = false
	s.Configure(closed)
	assert.Equal(t, []string{"GAMES_CHANGED [arcade]", "TICKET_CLOSED GROUP_DISABLED 2"}, news())
}

func TestProxiesHearThatAHubHangs(t *testing.T) {
	s := newStage(t)
	s.AddHost("host", 10)
	s.Configure(stage.Hub("lobby", 1))
	s.Obey()
	news := listen(t, s)
	news()

	hub := s.Named("lobby-1").ID
	stage.Do(s, domain.InstanceActor(hub), domain.ReportHang{Instance: hub})

	assert.Equal(t, []string{"SERVER_UNREGISTERED silent"}, news())
}

func newStage(t testing.TB) *stage.Stage {
	pool, err := database.Open(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return stage.New(t, pool, "default", 1_800_000_000_000)
}

func TestAnEvacuationNamesTheServerThatItEmpties(t *testing.T) {
	s := newStage(t)
	s.AddHost("host", 10)
	s.Configure(stage.Hub("lobby", 1), stage.Duel("duel", 1))
	s.Obey()
	match, follower := s.Begin("duel", stage.Player(1), stage.Player(2)), s.Follower()
	subscription := follower.Proxies.Subscribe()

	stage.Do(s, domain.InstanceActor(match.Instance), domain.GameCancelled{Instance: match.Instance, Session: match.ID})

	s.Commit()
	require.NoError(t, follower.CatchUp(t.Context()))
	frames, err := subscription.Take()
	require.NoError(t, err)
	assert.Contains(t, string(frames), fmt.Sprintf(`"sourceInstanceId":%q,"reason":"SESSION_CANCELLED"`, match.Instance))
}
