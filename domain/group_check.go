package domain

import (
	"fmt"
	"maps"
	"math"
	"net/netip"
	"slices"
	"strings"
)

// This file is the one validator of a group, whether it comes from a file or through either API.

// Far above any real network, these bounds catch slips and keep arithmetic from overflowing.
const (
	InstancesLimit = 100_000
	PlayersLimit   = 1_000_000

	matchLimit     = 1000
	hostRulesLimit = 1000
	pluginsLimit   = 200
	// longestTimeout is the most milliseconds that fit in 32 bits, about 24 days.
	longestTimeout = math.MaxInt32 * Millisecond
)

// groupRanges bounds a group's whole numbers, by the last part of their keys.
var groupRanges = map[string]struct{ least, most int }{
	"priority": {math.MinInt32, math.MaxInt32},
	"weight":   {1, 1_000_000},
	"port":     {1, math.MaxUint16},

	"minimum_instances":      {0, InstancesLimit},
	"maximum_instances":      {1, InstancesLimit},
	"minimum_warm_instances": {0, InstancesLimit},
	"maximum_warm_instances": {0, InstancesLimit},

	"min_servers":     {0, InstancesLimit},
	"max_servers":     {0, InstancesLimit},
	"available_slots": {0, PlayersLimit},

	"maximum_players_per_instance": {1, PlayersLimit},
	"target_players_per_instance":  {1, PlayersLimit},

	"minimum_players":          {1, matchLimit},
	"maximum_players":          {1, matchLimit},
	"team_count":               {1, matchLimit},
	"team_size":                {1, matchLimit},
	"minimum_players_per_team": {0, matchLimit},
	"maximum_team_spread":      {0, matchLimit},
	"spectators":               {0, matchLimit},
	"candidate_window":         {1, 1_000_000},
	"window":                   {0, 2 * RatingLimit},
}

// GroupRange returns the bounds of the whole number under a key, such as "matchmaking.team_size".
func GroupRange(key string) (least, most int) {
	bounds := groupRanges[key[strings.LastIndex(key, ".")+1:]]
	return bounds.least, bounds.most
}

// MisplacedKeys returns the keys that could not take effect in a group of this type, each with the words that say so.
func (t GroupType) MisplacedKeys() map[string]string {
	if t == Persistent {
		const one = "does not apply to a persistent server, which is exactly one on its host"
		return map[string]string{
			"capacity": one, "scaling": one, "rollout": one,
			"timeouts.instance_lifetime": "does not apply to a persistent server, which cannot run beside its successor",
		}
	}
	keys := map[string]string{"host": "is only for persistent servers; use placement", "daily_backup": "is only for persistent servers"}
	if t != Proxy {
		keys["public"] = "is only for proxies; players reach other servers through one"
	}
	if t != Plain {
		keys["open"] = "is only for plain and persistent groups; hubs and minigames are always open"
	}
	if t == Minigame {
		keys["scaling"] = "does not apply to a minigame, which scales by its queue; use capacity"
		keys["timeouts.instance_lifetime"] = "is only for hubs and proxies; a minigame's server ends with its match"
	}
	return keys
}

// GroupProblem is one thing that is wrong with a group.
type GroupProblem struct {
	// Key is spelt as in a group file, such as "capacity.minimum_instances" or "variants[1].weight".
	Key string
	// Message completes a sentence that begins with the key.
	Message string
}

func (p GroupProblem) String() string { return p.Key + " " + p.Message }

// Problems lists all that is wrong with the group but its ID. It passes no judgement
// that rests on an unreadable key, so that one slip in a file makes one problem.
func (g GroupSpec) Problems(unreadable func(key string) bool) []GroupProblem {
	c := groupCheck{GroupSpec: g, unreadable: unreadable}
	if slices.Contains(GroupTypes(), g.Type) {
		c.misplacedKeys()
		c.size()
		c.routing()
		c.matchmaking()
		c.public()
		c.timeouts()
		c.schedule()
	} else {
		c.fail("type", "must be one of %q, not %.80q", GroupTypes(), g.Type)
	}
	c.whatItRuns()
	c.placement()
	c.labels()
	return c.problems
}

// FirstProblem is for a specification that no file stands behind.
func (g GroupSpec) FirstProblem() (_ GroupProblem, found bool) {
	if problems := g.Problems(func(string) bool { return false }); len(problems) > 0 {
		return problems[0], true
	}
	return GroupProblem{}, false
}

func (g GroupSpec) check() error {
	if problem, found := g.FirstProblem(); found {
		return refuse(Invalid, "group %.80q: %s", g.DisplayName(), problem)
	}
	if err := CheckConfigID(g.ID); err != nil {
		return refuse(Invalid, "a group's id: %v", err)
	}
	return nil
}

// groupCheck collects at most one problem for each key.
type groupCheck struct {
	GroupSpec
	unreadable func(key string) bool
	problems   []GroupProblem
}

func (c *groupCheck) failed(key string) bool {
	return c.unreadable(key) || slices.ContainsFunc(c.problems, func(p GroupProblem) bool { return p.Key == key })
}

func (c *groupCheck) fail(key, format string, args ...any) {
	const problemsLimit = 100 // which keeps the search in failed short
	if len(c.problems) < problemsLimit && !c.failed(key) {
		c.problems = append(c.problems, GroupProblem{key, fmt.Sprintf(format, args...)})
	}
}

// keyedNumber is a number for the rules that compare two.
type keyedNumber struct {
	key string
	n   int
}

func (c *groupCheck) number(key string, n int) keyedNumber {
	switch least, most := GroupRange(key); {
	case n < least:
		c.fail(key, "must be at least %d, not %d", least, n)
	case n > most:
		c.fail(key, "must be at most %d, not %d", most, n)
	}
	return keyedNumber{key, n}
}

func (c *groupCheck) sound(numbers ...keyedNumber) bool {
	return !slices.ContainsFunc(numbers, func(number keyedNumber) bool { return c.failed(number.key) })
}

func (c *groupCheck) atMost(number, limit keyedNumber) {
	if number.n > limit.n && c.sound(limit) {
		c.fail(number.key, "is %d, which is more than %s (%d)", number.n, limit.key, limit.n)
	}
}

// include takes the error of another check, whose sentence begins with a subject of its own.
func (c *groupCheck) include(key, subject string, err error) {
	if err != nil {
		c.fail(key, "%s", strings.TrimPrefix(err.Error(), subject+" "))
	}
}

func (c *groupCheck) text(key, text string, minLength, maxLength int) {
	c.include(key, key, checkText(key, text, minLength, maxLength))
}

func (c *groupCheck) misplacedKeys() {
	isSet := map[string]bool{
		"capacity": c.Capacity != CapacityOf(1, 1), "scaling": c.Scaling != Scaling{}, "host": c.Host != "", "open": c.Open,
		"public": c.Public != PublicEndpoint{}, "timeouts.instance_lifetime": c.Timeouts.InstanceLifetime != 0, "daily_backup": c.NoDailyBackup,
	}
	misplaced := c.Type.MisplacedKeys()
	for _, key := range slices.Sorted(maps.Keys(misplaced)) {
		if isSet[key] {
			c.fail(key, "%s", misplaced[key])
		}
	}
}

func (c *groupCheck) size() {
	bounds, scaling := c.Capacity, c.Scaling
	if scaling == (Scaling{}) {
		minimum := c.number("capacity.minimum_instances", bounds.MinimumInstances)
		maximum := c.number("capacity.maximum_instances", bounds.MaximumInstances)
		minimumWarm := c.number("capacity.minimum_warm_instances", bounds.MinimumWarm)
		maximumWarm := c.number("capacity.maximum_warm_instances", bounds.MaximumWarm)
		c.atMost(minimum, maximum)
		c.atMost(minimumWarm, maximumWarm)
		c.atMost(maximumWarm, maximum)
		return
	}
	if c.File != "" && bounds.MaximumInstances == 0 { // the API makes a group step by step, and begins with none
		c.fail("scaling.max_servers", "must be at least 1, not 0")
	}
	c.atMost(c.number("scaling.min_servers", bounds.MinimumInstances), c.number("scaling.max_servers", bounds.MaximumInstances))
	c.number("scaling.available_slots", scaling.AvailableSlots)
	if bounds != CapacityOf(bounds.MinimumInstances, bounds.MaximumInstances) {
		c.fail("capacity", "can have no warm pool beside scaling")
	}
	if scaling.Mode != ScaleBySlots && scaling.Mode != ScaleByServers {
		c.fail("scaling.mode", "must be %s or %s, not %.80q", ScaleBySlots, ScaleByServers, scaling.Mode)
	}
	if !(scaling.Threshold >= 0 && scaling.Threshold <= 1) {
		c.fail("scaling.player_threshold", "must be from 0 to 1, not %v", scaling.Threshold)
	}
	if scaling.IdleTime < 0 {
		c.fail("scaling.scale_down.idle_time", "cannot be negative")
	}
}

func (c *groupCheck) routing() {
	const maximumKey, targetKey = "routing.maximum_players_per_instance", "routing.target_players_per_instance"
	r, byCapacity := c.Routing, c.Scaling == Scaling{} && c.Type != Persistent
	switch {
	case r == Routing{} && (c.Type == Minigame || byCapacity && c.Type != Hub):
		return
	case c.Type == Minigame:
		c.fail(maximumKey, "does not apply to a minigame, whose matchmaking sets its players")
		return
	}
	maximum := c.number(maximumKey, r.MaximumPlayers)
	switch {
	case r.TargetPlayers != 0 && !byCapacity:
		c.fail(targetKey, "applies only to a group that scales by capacity")
	case r.TargetPlayers != 0 || byCapacity && c.Type == Hub:
		c.atMost(c.number(targetKey, r.TargetPlayers), maximum)
	}
}

func (c *groupCheck) matchmaking() {
	m := c.Matchmaking
	if c.Type != Minigame {
		if m != (Matchmaking{}) {
			c.fail("matchmaking", "is only for minigames")
		}
		return
	}
	minimum := c.number("matchmaking.minimum_players", m.MinimumPlayers)
	maximum := c.number("matchmaking.maximum_players", m.MaximumPlayers)
	teamCount := c.number("matchmaking.team_count", m.TeamCount)
	teamSize := c.number("matchmaking.team_size", m.TeamSize)
	perTeam := c.number("matchmaking.team_balance.minimum_players_per_team", m.MinimumPerTeam)
	c.number("matchmaking.candidate_window", m.CandidateWindow)
	c.ranking()
	c.number("matchmaking.spectators", m.Spectators)
	c.atMost(minimum, maximum)
	if !c.sound(teamCount, teamSize) {
		return
	}
	spread := c.number("matchmaking.team_balance.maximum_team_spread", m.MaximumSpread)
	c.atMost(perTeam, teamSize)
	c.atMost(spread, teamSize)
	if seats := teamCount.n * teamSize.n; maximum.n > seats {
		c.fail(maximum.key, "is %d, but %d teams of %d seat only %d", maximum.n, teamCount.n, teamSize.n, seats)
	}
	if !c.sound(minimum, maximum, perTeam, spread) {
		return
	}
	// Lone players can be spread evenly, so nothing else keeps a match from forming.
	largestEvenMatch := maximum.n - maximum.n%teamCount.n
	switch needed := perTeam.n * teamCount.n; {
	case needed > maximum.n:
		c.fail(perTeam.key, "allows no match: %d teams of at least %d need %d players, and maximum_players is %d",
			teamCount.n, perTeam.n, needed, maximum.n)
	case spread.n == 0 && largestEvenMatch < minimum.n:
		c.fail(spread.key, "allows no match: no number of players from %d to %d makes %d equal teams", minimum.n, maximum.n, teamCount.n)
	}
}

func (c *groupCheck) ranking() {
	m := c.Matchmaking
	if m.Season != "" {
		c.include("matchmaking.season", "season", m.Season.Check())
	}
	if !m.Ranked() {
		return
	}
	c.number("matchmaking.rating.window", m.Rating.Window)
	if rate := m.Rating.WidenPerSecond; !(rate >= 0 && rate <= RatingLimit) {
		c.fail("matchmaking.rating.widen_per_second", "must be from 0 to %d, not %g", RatingLimit, rate)
	}
	if m.TeamCount == 1 {
		c.fail("matchmaking.rating", "needs at least 2 teams; for a free-for-all, set team_count to the number of players and team_size to 1")
	}
}

func (c *groupCheck) public() {
	if c.Type != Proxy && (c.Type != Persistent || c.Public == PublicEndpoint{}) {
		return
	}
	c.number("public.port", int(c.Public.Port))
	if address, err := netip.ParseAddr(c.Public.Address); err != nil || address.Zone() != "" {
		c.fail("public.address", "must be an IP address to listen on, such as 0.0.0.0, not %.80q", c.Public.Address)
	}
}

func (c *groupCheck) timeouts() {
	check := func(key string, timeout Duration, needed bool) {
		if (needed || timeout != 0) && (timeout < Millisecond || timeout > longestTimeout) {
			c.fail(key, "must be from 1ms to %s, not %s", longestTimeout/Second*Second, timeout)
		}
	}
	t := c.Timeouts
	check("timeouts.startup", t.Startup, true)
	check("timeouts.drain", t.Drain, true)
	check("timeouts.cancelled_drain", t.CancelledDrain, true)
	check("timeouts.shutdown", t.Shutdown, true)
	check("timeouts.transfer", t.Transfer, true)
	check("timeouts.player_stale", t.PlayerStale, true)
	if t.Health != t.PlayerStale { // which it follows unless it is set
		check("timeouts.health", t.Health, true)
	}
	check("timeouts.instance_lifetime", t.InstanceLifetime, c.Type == Hub)
	check("timeouts.instance_acquisition", t.InstanceAcquisition, c.Type == Minigame)
	check("timeouts.lobby_stale", t.LobbyStale, c.Type == Minigame)
	check("timeouts.queue", t.Queue, c.Type == Minigame)
	check("timeouts.rejoin", t.Rejoin, false)
	check("rollout.soak", c.Rollout.Soak, false)
}

func (c *groupCheck) whatItRuns() {
	if c.HasRecipe() {
		c.recipe()
		return
	}
	if r := c.Recipe; r.Blueprint != "" || r.Image != "" || r.Resources != (Resources{}) || r.InitialHeap != 0 || len(r.Plugins) > 0 {
		c.fail("variants", "say what this group runs, so it can have no blueprint, image, memory or plugins of its own")
	}
	listed := map[VariantID]bool{}
	for n, choice := range c.Variants {
		key := fmt.Sprintf("variants[%d]", n)
		if listed[choice.ID] {
			c.fail(key+".id", "%.80q is listed twice", choice.ID)
		}
		listed[choice.ID] = true
		c.number(key+".weight", choice.Weight)
	}
	if c.Enabled && !c.failed("enabled") && !slices.ContainsFunc(c.Variants, func(choice VariantChoice) bool { return choice.Enabled }) {
		c.fail("variants", "needs an enabled variant, unless the group has enabled: false")
	}
}

func (c *groupCheck) recipe() {
	r := c.Recipe
	if r.Blueprint != "" && r.Image != "" {
		c.fail("runs", "can name a blueprint or an image, not both")
	}
	if strings.ContainsRune(r.Image, ' ') {
		c.fail("runs.image", "must name an image, not %.80q", r.Image)
	}
	c.text("runs.image", r.Image, 0, 512)
	if r.Resources.CPU < 0 {
		c.fail("runs.cpu", "must be more than 0")
	}
	if r.Resources.Memory <= 0 {
		c.fail("runs.memory", "must be more than 0")
	}
	if (r.InitialHeap < 0 || r.InitialHeap > r.Resources.Memory) && !c.failed("runs.memory") {
		c.fail("runs.initial_heap", "must be from 0 to the %s that each server reserves, not %s", r.Resources.Memory, r.InitialHeap)
	}
	if len(r.Plugins) > pluginsLimit {
		c.fail("plugins", "lists %d, and the limit is %d", len(r.Plugins), pluginsLimit)
	}
	for n, assignment := range r.Plugins {
		c.include(fmt.Sprintf("plugins[%d].id", n), "", CheckConfigID(assignment.ID))
		c.text(fmt.Sprintf("plugins[%d].version", n), assignment.Version, 0, 100)
	}
}

func (c *groupCheck) placement() {
	c.number("priority", c.Priority)
	if c.Host != "" {
		c.include("host", "", CheckConfigID(c.Host))
	}
	if count := len(c.Placement.Hosts); count > hostRulesLimit {
		c.fail("placement", "lists %d hosts, and the limit is %d", count, hostRulesLimit)
	}
	for _, rule := range c.Placement.Hosts {
		c.include("placement", "", checkText("has a host whose name", rule.Name, 1, 100))
	}
}

func (c *groupCheck) labels() {
	if c.Name != "" && !groupNamePattern.MatchString(c.Name) {
		c.fail("name", "%.120q is not a name: use up to 100 letters, digits, _ and -", c.Name)
	}
	c.include("tags", "", checkNames(c.Tags))
	c.include("workflows", "", checkNames(slices.Concat(c.Workflows.Start, c.Workflows.Stop, c.Workflows.Manual)))
	c.include("properties", "the properties", c.Properties.check())
}
