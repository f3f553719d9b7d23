package domain

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	paperJar   = Download{Path: ServerJar, Source: Source{Site: SiteURL, Location: "https://example.com/paper.jar?token=hush"}}
	mendedJar  = Download{Path: ServerJar, Source: Source{Site: SiteURL, Location: "https://example.com/mended.jar"}}
	chatPlugin = Download{Path: "plugins/chat.jar", Source: Source{Site: SiteModrinth, Location: "chat"}}
	mapPlugin  = Download{Path: "plugins/map.jar", Source: Source{Site: SiteModrinth, Location: "map"}, Optional: true}

	siteDown = DownloadError{Cause: "example.com answers 503"}
	notFound = DownloadError{Cause: "example.com answers 404", Permanent: true}
)

// downloading has a lobby whose first revision has these downloads.
func downloading(t *testing.T, downloads ...Download) *scene {
	n := emptyScene(t)
	n.addHost("host-a", 10)
	n.specs = []GroupSpec{lobby()}
	n.releaseWith(1, downloads...)
	return n
}

// releaseWith is [scene.release] for a variant that has one template, and downloads.
func (n *scene) releaseWith(revision int, downloads ...Download) {
	n.t.Helper()
	n.specs[0].Variants = []VariantChoice{choiceOf(variantOf(n.specs[0].Variants[0].ID, revision), 1)}
	c := configuration(n.specs...)
	c.Variants[0].Layers, c.Variants[0].Downloads = []Layer{{ID: "lobby", Checksum: "files"}}, downloads
	do(n, c)
}

func (n *scene) recordOf(d Download) *DownloadRecord { return n.downloads[d.key()] }

func (n *scene) pin(d Download, layer Checksum) {
	n.t.Helper()
	require.Contains(n.t, n.DueDownloads(n.now), n.recordOf(d))
	do(n, PinDownload{n.recordOf(d).ID, Pin{Layer: layer}})
}

func (n *scene) failDownload(d Download, failure DownloadError) {
	n.t.Helper()
	r := n.recordOf(d)
	n.pass(n.now.Until(max(r.RetryAt, n.now)))
	require.Contains(n.t, n.DueDownloads(n.now), r)
	do(n, FailDownload{r.ID, r.Failures + 1, failure})
}

func (n *scene) update(d Download, layer Checksum) {
	n.t.Helper()
	n.pass(Second)
	do(n, UpdateDownload{n.recordOf(d).ID})
	n.pin(d, layer)
}

// filesOf lists the layers that a server was ordered with.
func (n *scene) filesOf(name string) (layers []Checksum) {
	n.t.Helper()
	for _, order := range n.orders {
		if order.Operation == Start && order.Instance == n.named(name).ID && layers == nil {
			for _, layer := range order.Variant.Layers {
				layers = append(layers, layer.Checksum)
			}
		}
	}
	return layers
}

// finishRollouts returns the files of the one server that is left.
func (n *scene) finishRollouts() []Checksum {
	n.t.Helper()
	for range 3 {
		n.bootAll().pass(DefaultSoak)
		for i := range n.Instances() {
			if i.State == InstanceStateStopping || i.State == InstanceStateFailed {
				n.remove(i)
			}
		}
	}
	require.Len(n.t, n.fleet(), 1)
	return n.filesOf(n.Group(n.specs[0].ID).pool.ready.first().Name())
}

func (n *scene) lobbyBlocker() Blocker { return n.GroupBlocker(n.Group("lobby"), n.now) }

func TestAServerWaitsForItsDownloadsAndGetsThemUnderItsTemplates(t *testing.T) {
	n := downloading(t, paperJar, chatPlugin)
	assert.Equal(t, Blocker{DownloadMissing, "the download of server.jar from https://example.com is under way"}, n.lobbyBlocker())
	n.pin(paperJar, "paper")
	assert.Empty(t, n.fleet())

	n.pin(chatPlugin, "chat")
	launched := n.take(Start)[0].Variant
	assert.Equal(t, []Layer{{"server.jar", "paper", true}, {"plugins/chat.jar", "chat", true}, {"lobby", "files", false}}, launched.Layers)
	assert.Empty(t, launched.Downloads, "a host has no use for the addresses")
	assert.Len(t, n.Variant("lobby@1").Layers, 1)
}

func TestTheSameJarInAnotherLayerIsNoUpdate(t *testing.T) {
	n := downloading(t, paperJar)
	id := n.recordOf(paperJar).ID
	do(n, PinDownload{id, Pin{SHA256: "paper", Layer: "with Mojang's server"}})
	do(n, UpdateDownload{id})
	do(n, PinDownload{id, Pin{SHA256: "paper", Layer: "without"}})
	assert.EqualValues(t, "with Mojang's server", n.recordOf(paperJar).Newest().Layer)
}

func TestAHostHearsOfAReleaseWhileItsCanarySoaks(t *testing.T) {
	n := downloading(t, paperJar)
	upcoming := func(host HostID) (jars []Checksum) {
		for _, variant := range n.UpcomingVariants(host) {
			jars = append(jars, variant.Layers[0].Checksum)
		}
		return jars
	}
	assert.Empty(t, upcoming("host-a"), "it lacks a download")
	n.pin(paperJar, "old")
	n.bootAll().addHost("host-b", 10)
	assert.Equal(t, []Checksum{"old"}, upcoming("host-b"))

	n.update(paperJar, "new")
	assert.Equal(t, []Checksum{"new", "old"}, upcoming("host-b"))
	n.finishRollouts()
	assert.Equal(t, []Checksum{"new"}, upcoming("host-b"))

	do(n, DrainHost{Host: "host-b"})
	assert.Empty(t, upcoming("host-b"))
	assert.Empty(t, upcoming("unknown"))
}

func TestAPinOutlastsRepeatsRestartsAndNewRevisionsUntilNoVariantHasIt(t *testing.T) {
	n := downloading(t, paperJar)
	n.pin(paperJar, "paper")
	n.bootAll()
	id := n.recordOf(paperJar).ID
	assert.Empty(t, n.eventsIn(func() {
		do(n, PinDownload{id, Pin{Layer: "late"}})
		do(n, FailDownload{id, 1, notFound})
		n.releaseWith(1, paperJar)
	}))
	n.restart(Second)
	n.releaseWith(2, paperJar)
	assert.Empty(t, n.DueDownloads(n.now))
	assert.Equal(t, []Checksum{"paper", "files"}, n.finishRollouts())

	for revision := 3; revision <= 3+earlierLimit; revision++ {
		assert.Contains(t, do(n, CollectVariants{}), Checksum("paper"), "a release that can be gone back to has it")
		n.releaseWith(revision)
		n.finishRollouts()
	}
	assert.Equal(t, []Checksum{"files"}, do(n, CollectVariants{}))
	assert.Empty(t, n.Downloads())
	refused(n, RetryDownload{id}, NotFound, "no download has the ID")
}

func TestAFailingDownloadBacksOffAndIsGivenUpWithItsCause(t *testing.T) {
	n := downloading(t, paperJar)
	var delays []Duration
	for attempt := 1; attempt < downloadAttempts; attempt++ {
		n.failDownload(paperJar, siteDown)
		assert.Empty(t, n.eventsIn(func() { do(n, FailDownload{n.recordOf(paperJar).ID, attempt, siteDown}) }), "a repeat")
		assert.Empty(t, n.DueDownloads(n.recordOf(paperJar).RetryAt-1))
		assert.Equal(t, attempt >= failureThreshold, n.incidents["download:lobby"].State == IncidentStateActive)
		delays = append(delays, n.now.Until(n.recordOf(paperJar).RetryAt)/Second)
	}
	assert.Equal(t, []Duration{2, 4, 8, 16, 32, 64, 128, 256, 512}, delays)
	assert.Contains(t, n.lobbyBlocker().Message, "failed at attempt 9 of 10: example.com answers 503")

	n.failDownload(paperJar, siteDown)
	n.pass(Hour)
	assert.Empty(t, n.DueDownloads(n.now))
	id := n.recordOf(paperJar).ID
	assert.Equal(t, Finding{
		DownloadFailed, Critical, "GIVEN_UP",
		"In group lobby, the download of server.jar from https://example.com " +
			"was given up at attempt 10: example.com answers 503. Mend its source, or run `spawner downloads retry " + string(id) + "`.", 10,
	},
		n.incidents["download:lobby"].Finding)

	do(n, RetryDownload{id})
	n.pin(paperJar, "paper")
	assert.Equal(t, []string{"lobby-1 CREATING"}, n.fleet())
	assert.Empty(t, n.incidents)
	refused(n, RetryDownload{id}, Conflict, "pinned already")
}

func TestASiteIsLeftAloneForAsLongAsItAsksWithinALimit(t *testing.T) {
	n := downloading(t, paperJar)
	for asked, want := range map[Duration]Duration{Minute: Minute, 9 * Hour: downloadWaitLimit} {
		n.failDownload(paperJar, DownloadError{Cause: "429", Wait: asked})
		assert.Equal(t, n.now.Add(want), n.recordOf(paperJar).RetryAt)
	}
}

func TestAReleaseThatNeverGotItsDownloadHasNothingToDefend(t *testing.T) {
	for _, failure := range []DownloadError{notFound, siteDown} {
		n := downloading(t, paperJar)
		n.failDownload(paperJar, failure)
		assert.Equal(t, failure.Permanent, n.recordOf(paperJar).State == DownloadGivenUp)

		n.releaseWith(2, mendedJar)
		assert.Equal(t, RolloutCompleted, n.Group("lobby").Rollouts["lobby"].State)
		assert.Empty(t, n.Group("lobby").Rollouts["lobby"].Earlier)
		assert.Empty(t, n.incidents)
		assert.Equal(t, []*DownloadRecord{n.recordOf(mendedJar)}, n.DueDownloads(n.now.Add(Hour)))
		refused(n, RetryDownload{n.recordOf(paperJar).ID}, Conflict, "no group needs server.jar")
	}
}

func TestARolloutToAMissingDownloadKeepsTheOldServersAndRenewsThem(t *testing.T) {
	n := downloading(t, paperJar)
	n.pin(paperJar, "paper")
	n.bootAll()
	n.releaseWith(2, paperJar, chatPlugin)
	n.failDownload(chatPlugin, notFound)
	n.pass(Hour)
	assert.Equal(t, []string{"lobby-1 RUNNING"}, n.fleet())
	message := "the download of plugins/chat.jar from Modrinth's chat was given up at attempt 1: example.com answers 404"
	assert.Equal(t, Blocker{DownloadMissing, message},
		n.RolloutBlocker(n.Group("lobby"), n.now))
	assert.Equal(t, Warning, n.incidents["download:lobby"].Severity)

	n.pass(3*Hour + Second)
	assert.Equal(t, []Checksum{"paper", "files"}, n.filesOf("lobby-2"), "a hub is still renewed")
	do(n, UndoRollout{"lobby"})
	assert.Empty(t, n.incidents)
}

func TestAFullGroupGivesUpNoServerForAReleaseThatCannotStart(t *testing.T) {
	n := newScene(t, with(duel(), Capacity{1, 1, 1, 1})).bootAll()
	n.releaseWith(2, chatPlugin)
	n.pass(Minute)
	assert.Equal(t, []string{"duel-1 RUNNING"}, n.fleet())
	assert.Equal(t, DownloadMissing, n.GroupBlocker(n.Group("duel"), n.now).Cause)
}

func TestAnOptionalPluginIsLeftOutAndRolledOutOnceItArrives(t *testing.T) {
	for attempts, failure := range map[int]DownloadError{1: notFound, optionalAttempts: siteDown} {
		n := downloading(t, mapPlugin)
		for range attempts {
			assert.Empty(t, n.fleet())
			n.failDownload(mapPlugin, failure)
		}
		assert.Equal(t, []Checksum{"files"}, n.finishRollouts())
		assert.Equal(t, Warning, n.incidents["download:lobby"].Severity)

		do(n, RetryDownload{n.recordOf(mapPlugin).ID})
		assert.Empty(t, n.StartBlocker(n.Group("lobby"), n.now), "a retry holds nothing up")
		n.pin(mapPlugin, "map")
		assert.Equal(t, StartForCanary, n.named("lobby-2").Reason)
		assert.Equal(t, []Checksum{"map", "files"}, n.finishRollouts())
		do(n, UndoRollout{"lobby"})
		assert.Equal(t, []Checksum{"files"}, n.finishRollouts())
	}
}

func TestAnUpdateIsTriedByACanaryAndRolledBackToTheOldFile(t *testing.T) {
	n := downloading(t, chatPlugin)
	n.pin(chatPlugin, "chat-1")
	n.bootAll()
	n.update(chatPlugin, "chat-1")
	assert.Equal(t, []string{"lobby-1 RUNNING"}, n.fleet(), "the same file changes nothing")

	for version := 2; version <= 5; version++ {
		layer := Checksum(fmt.Sprint("chat-", version))
		n.update(chatPlugin, layer)
		assert.Equal(t, []Checksum{layer, "files"}, n.filesOf("lobby-2"))
		canary := n.launch(n.named("lobby-2"))
		n.exit(canary, ServerExited)
		n.remove(canary)
		assert.Equal(t, RolloutRolledBack, n.Group("lobby").Rollouts["lobby"].State)
	}
	n.exit(n.named("lobby-1"), ServerExited)
	assert.Equal(t, []Checksum{"chat-1", "files"}, n.finishRollouts(), "a new server is of the release that serves")
	assert.Equal(t, []Checksum{"chat-1", "chat-4", "chat-5", "files"}, do(n, CollectVariants{}))
}

func TestAnUpdateFreesAVariantThatTheOldFileBlocked(t *testing.T) {
	n := downloading(t, chatPlugin)
	n.settings.StartRetryLimit = 0
	n.pin(chatPlugin, "broken")
	n.exit(n.launch(n.named("lobby-1")), ServerExited)
	require.Equal(t, VariantsFailing, n.lobbyBlocker().Cause)
	n.update(chatPlugin, "mended")
	assert.Equal(t, []Checksum{"mended", "files"}, n.finishRollouts())
}

func TestAFinishedUpdateCanBeUndone(t *testing.T) {
	n := downloading(t, chatPlugin)
	n.pin(chatPlugin, "chat-1")
	n.bootAll()
	n.update(chatPlugin, "chat-2")
	assert.Equal(t, []Checksum{"chat-2", "files"}, n.finishRollouts())
	do(n, UndoRollout{"lobby"})
	assert.Equal(t, []Checksum{"chat-1", "files"}, n.finishRollouts())
	do(n, RestartGroup{"lobby"})
	assert.Equal(t, []Checksum{"chat-2", "files"}, n.finishRollouts())
}

func TestAnUpdateThatFailsKeepsThePinAndAFixedSourceHasNone(t *testing.T) {
	fixed := Download{Path: "plugins/fixed.jar", Source: Source{Site: SiteModrinth, Location: "fixed", Version: "1.0"}}
	n := downloading(t, chatPlugin, fixed)
	n.pin(chatPlugin, "chat")
	n.pin(fixed, "fixed")
	refused(n, UpdateDownload{n.recordOf(fixed).ID}, Conflict, "names its version")

	do(n, UpdateDownload{n.recordOf(chatPlugin).ID})
	n.failDownload(chatPlugin, siteDown)
	assert.Empty(t, n.StartBlocker(n.Group("lobby"), n.now))
	n.failDownload(chatPlugin, notFound)
	assert.Equal(t, "the update of plugins/chat.jar from Modrinth's chat was given up, so its pin stands: example.com answers 404",
		n.recordOf(chatPlugin).Describe())
	assert.Equal(t, []Checksum{"chat", "fixed", "files"}, n.finishRollouts())
	assert.Empty(t, n.incidents)
}

func TestAVariantCannotDownloadToJustAnyPlace(t *testing.T) {
	n := newScene(t)
	for _, path := range []string{
		"", "../server.jar", "plugins/../../x.jar", "plugins/a/b.jar", "plugins/chat", "chat.jar", "/plugins/chat.jar", "plugins/.jar",
	} {
		c := configuration(lobby())
		c.Variants[0].Downloads = []Download{{Path: path, Source: chatPlugin.Source}}
		refused(n, c, Invalid, "neither server.jar nor a jar in plugins/")
	}
}

// blueprinted defines a group of the API that runs a jar.
func blueprinted(t *testing.T, groupType GroupType) *scene {
	n := newScene(t)
	spec := groupOf("survival", groupType, Capacity{1, 1, 0, 1})
	spec.Recipe, spec.Routing = Recipe{Blueprint: "paper", Resources: Resources{1000, GiB}}, Routing{MaximumPlayers: 10}
	if groupType != Persistent {
		spec.Scaling = Scaling{Mode: ScaleBySlots}
	}
	do(n, Define{
		Blueprints: []Change[BlueprintSpec]{
			{Spec: BlueprintSpec{ID: "paper", Name: "paper", Software: Software{JarURL: paperJar.Source.Location}}},
		},
		Groups: []Change[GroupSpec]{{Spec: spec}},
	})
	return n
}

func TestAGroupWithABadAddressCanBeDeletedInAnyState(t *testing.T) {
	for state, reach := range map[string]func(*scene){
		"pending":  func(*scene) {},
		"failing":  func(n *scene) { n.failDownload(paperJar, siteDown) },
		"given up": func(n *scene) { n.failDownload(paperJar, notFound) },
		"creating": func(n *scene) { n.pin(paperJar, "no server") },
		"starting": func(n *scene) { n.pin(paperJar, "no server"); n.launch(n.named("survival-1")) },
	} {
		t.Run(state, func(t *testing.T) {
			n := blueprinted(t, Plain)
			i := n.named("survival-1")
			assert.Equal(t, DownloadMissing, n.InstanceBlocker(i, n.now).Cause)
			reach(n)
			assert.Equal(t, i.Host != "", n.Host("host-a").Reserved() != Resources{}, "a server that waits for a download reserves nothing")

			do(n, DeleteGroup{"survival"})
			if i.Host != "" {
				n.remove(i)
			}
			assert.Empty(t, n.fleet())
			assert.Zero(t, n.Host("host-a").Reserved())
			assert.Zero(t, n.Host("host-a").InstanceCount(), "which is how ports are counted")
			assert.Empty(t, n.incidents)
			assert.False(t, n.WantsDownload(paperJar.key()))

			n.pass(2 * RetentionWindow)
			do(n, NoteSecret{Name: "ANY"}) // an event lets the stopped server go
			do(n, CollectVariants{})
			assert.Empty(t, n.Downloads())
		})
	}
}

func TestAPersistentServerTakesAnUpdateAtItsNextStart(t *testing.T) {
	n := blueprinted(t, Persistent)
	n.pin(paperJar, "paper-1")
	i := n.boot("survival-1")
	n.update(paperJar, "paper-2")
	assert.Equal(t, []string{"survival-1 RUNNING"}, n.fleet())
	assert.Empty(t, n.Group("survival").Rollouts)

	n.exit(i, ServerExited)
	n.remove(i)
	assert.Equal(t, []Checksum{"paper-2"}, n.filesOf("survival-1"))
}
