package domain

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// season has players with hidden skills queue, play and rest, again and again. The real rules match and rate them.
type season struct {
	*arena
	random    *rand.Rand
	skills    map[PlayerID]float64
	standings map[PlayerID]Standing
	resting   ranking[*PlayerID] // by the time at which each queues again
	rest      Duration

	gaps  []float64
	waits []Duration
}

// skillDeviation is that of the players' hidden skills, in Elo points.
const skillDeviation = 250

// playSeason returns the mean gap between a match's best and worst hidden skill, and the median wait.
// One player queues every two seconds, on average. Each match is a free-for-all.
func playSeason(t testing.TB, window *RatingWindow, players, perMatch, matchesEach int) (gap float64, wait Duration) {
	s := &season{
		arena: newArena(t, teamsOf(perMatch, 1, perMatch), 5), random: rand.New(rand.NewPCG(1, 2)),
		skills: map[PlayerID]float64{}, standings: map[PlayerID]Standing{}, rest: Duration(players) * 2 * Second,
	}
	s.rank(window)
	for number := range players {
		s.skills[playerID(number+1)] = s.random.NormFloat64() * skillDeviation
		s.sendToRest(playerID(number + 1))
	}
	for len(s.waits) < players*matchesEach {
		s.advance()
	}
	for _, one := range s.gaps {
		gap += one / float64(len(s.gaps))
	}
	slices.Sort(s.waits)
	return gap, s.waits[len(s.waits)/2]
}

func (p *PlayerID) rankID() string { return p.String() }

func (s *season) sendToRest(player PlayerID) {
	s.resting.update(enter, int64(s.now)+int64(s.random.ExpFloat64()*float64(s.rest/Millisecond)), &player)
}

func (s *season) advance() {
	next, _ := s.resting.tree.Min()
	if wake := s.NextWake(); wake != 0 && wake < Time(next.rank) {
		s.now = max(s.now, wake)
		must(s.arena, Tick{})
	} else {
		player := *next.value
		s.resting.update(takeOut, next.rank, next.value)
		s.now = max(s.now, Time(next.rank))
		known := map[PlayerID]int{player: s.standings[player].Estimate().Points()}
		must(s.arena, Enqueue{Group: "game", Party: PartyID(player.String()), Players: []PlayerID{player}, Known: known})
	}
	for s.obey(); len(s.formed) > 0; s.obey() {
		s.play(s.Session(s.formed[0]))
		s.formed = s.formed[1:]
	}
}

// play adds as much luck as Elo assumes: a lead of 400 points wins ten duels in eleven.
func (s *season) play(session *Session) {
	var skills []float64
	var order []PlayerID
	performances := map[PlayerID]float64{}
	for _, m := range session.Members {
		skills, order = append(skills, s.skills[m.Player]), append(order, m.Player)
		performances[m.Player] = s.skills[m.Player] - math.Log(s.random.ExpFloat64())*400/math.Ln10
		s.waits = append(s.waits, s.Ticket(m.Ticket).QueuedAt.Until(s.now))
	}
	s.gaps = append(s.gaps, slices.Max(skills)-slices.Min(skills))
	slices.SortFunc(order, func(a, b PlayerID) int { return cmp.Compare(performances[b], performances[a]) })

	s.arrive(session)
	must(s.arena, GameStarting{session.Instance, session.ID})
	s.log = []Event{}
	must(s.arena, GameFinished{Instance: session.Instance, Session: session.ID, Score: inOrder(slices.Collect(slices.Chunk(order, 1))...)})
	for _, event := range s.log {
		if scored, ok := event.Fact.(*SessionScored); ok {
			scored.resultOf(session, event.Position).AddTo(s.standings)
		}
	}
	s.log = nil
	for _, player := range order {
		must(s.arena, ReportQuit{Instance: session.Instance, Player: player})
		s.sendToRest(player)
	}
}

var usualWindow = &RatingWindow{DefaultRatingWindow, DefaultWidening}

// rank makes the arena's game ranked, unless the window is nil.
func (a *arena) rank(window *RatingWindow) {
	c := Configuration{}
	for g := range a.Groups() {
		spec := g.GroupSpec
		if spec.Type == Minigame {
			spec.Matchmaking.Rating = window
		}
		c.Groups, c.Variants = append(c.Groups, spec), append(c.Variants, variantOf(VariantID(g.ID), 1))
	}
	must(a, Configure{c})
}

// This is a small season. [BenchmarkSeason] has the large one.
func TestASeasonOfRankedDuelsIsFarCloserThanFirstCome(t *testing.T) {
	t.Parallel()
	firstCome, _ := playSeason(t, nil, 60, 2, 10)
	gap, wait := playSeason(t, usualWindow, 60, 2, 100)
	assert.Less(t, gap, firstCome/2)
	assert.LessOrEqual(t, wait, 10*Second)
}

func BenchmarkSeason(b *testing.B) {
	for _, load := range []struct {
		perMatch, matchesEach int
		window                *RatingWindow
	}{{2, 50, usualWindow}, {2, 200, usualWindow}, {2, 200, &RatingWindow{100, 10}}, {8, 200, usualWindow}} {
		name := fmt.Sprintf("%d_players_a_match/%d_matches_each/window_%v", load.perMatch, load.matchesEach, *load.window)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				plainGap, plainWait := playSeason(b, nil, 2000, load.perMatch, 20)
				gap, wait := playSeason(b, load.window, 2000, load.perMatch, load.matchesEach)
				b.ReportMetric(plainGap, "first-come-gap")
				b.ReportMetric(gap, "ranked-gap")
				b.ReportMetric(float64(plainWait)/float64(Second), "first-come-wait-s")
				b.ReportMetric(float64(wait)/float64(Second), "ranked-wait-s")
			}
		})
	}
}

// BenchmarkRatedEnqueue is [BenchmarkEnqueue] with 100,000 tickets in the same queue, rated or not.
func BenchmarkRatedEnqueue(b *testing.B) {
	for _, load := range []struct {
		name                   string
		window                 *RatingWindow
		teamSize               int
		backlog, backlogSize   int
		ratingOfWaiting, comes func(n int) float64
	}{
		// An unrated duel can have no backlog while it has servers. The rated one's are too far apart, and newcomers fall between them.
		{"duel/unrated", nil, 1, 0, 1, nil, nil},
		{
			"duel/rated", &RatingWindow{4, 0.0001}, 1, 100_000, 1,
			func(n int) float64 { return float64(10 * n) }, func(n int) float64 { return float64(n/2*7919%100_000*10 + 5) },
		},
		// The backlog is trios, which nothing that comes can complete.
		{"squads/unrated", nil, 4, 100_000, 3, nil, nil},
		{
			"squads/rated", usualWindow, 4, 100_000, 3,
			func(n int) float64 { return float64(1000 + n*7919%1000) }, func(n int) float64 { return float64(1000 + n*7919%1000) },
		},
	} {
		b.Run(load.name, func(b *testing.B) {
			a := newArena(b, teamsOf(2, load.teamSize, 2*load.teamSize), 100)
			a.rank(load.window)
			enqueued := 0
			enqueue := func(size int, rating func(int) float64) {
				if a.rating = 0; rating != nil {
					a.rating = int(rating(enqueued))
				}
				enqueued++
				a.enqueue("game", size)
			}
			for range load.backlog {
				enqueue(load.backlogSize, load.ratingOfWaiting)
			}
			a.inRounds(func() { enqueue(load.teamSize, load.comes) })
			b.ReportMetric(float64(a.Group("game").queue.tickets), "queued")
		})
	}
}
