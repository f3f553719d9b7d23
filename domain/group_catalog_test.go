package domain

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (n *scene) changeOf(spec GroupSpec) Define {
	change := Change[GroupSpec]{Spec: spec}
	if g := n.Group(spec.ID); g != nil && !g.Deleted {
		change.Basis = g.Edition
	}
	return Define{Groups: []Change[GroupSpec]{change}}
}

func (n *scene) define(spec GroupSpec) { n.t.Helper(); do(n, n.changeOf(spec)) }

func (n *scene) defineBlueprint(spec BlueprintSpec) {
	n.t.Helper()
	change := Change[BlueprintSpec]{Spec: spec}
	if known := n.Blueprint(spec.ID); known != nil {
		change.Basis = known.Edition
	}
	do(n, Define{Blueprints: []Change[BlueprintSpec]{change}})
}

func (n *scene) variantOf(group GroupID) *Variant {
	return n.Variant(n.Group(group).Variants[0].Checksum)
}

func named(name string) GroupSpec {
	spec := plainOf("", 0, 1, slots(0, 0))
	spec.Name = name
	return spec
}

func TestANewGroupGetsAnIDFromItsNameAndKeepsItWhenRenamed(t *testing.T) {
	n := newScene(t)
	ids := map[string]GroupID{
		"Sky_Wars": "sky-wars", "a": "group-a", "__": "group-",
		strings.Repeat("X", 100): GroupID(strings.Repeat("x", 56)),
	}
	for name, id := range ids {
		n.define(named(name))
		assert.Equal(t, id, n.GroupNamed(strings.ToUpper(name)).ID)
	}
	refused(n, n.changeOf(named("sky_WARS")), Conflict, "is taken by")
	refused(n, n.changeOf(named("no spaces")), Invalid, "is not a name")

	spec := n.Group("sky-wars").GroupSpec
	spec.Name = "Classic"
	stale := n.changeOf(spec)
	n.define(spec)
	refused(n, stale, Stale, "changed meanwhile")
	n.define(named("Sky_Wars"))
	assert.Equal(t, GroupID("sky-wars-2"), n.GroupNamed("Sky_Wars").ID)
}

func TestAGroupBelongsToItsFileOrToTheAPI(t *testing.T) {
	n := newScene(t, lobby())
	n.define(plainOf("shop", 1, 1, slots(0, 0)))
	refused(n, n.changeOf(plainOf("lobby", 0, 1, slots(0, 0))), Conflict, "groups/lobby.yml")
	refused(n, DeleteGroup{"lobby"}, Conflict, "groups/lobby.yml")
	refused(n, configuration(hubOf("shop", Capacity{1, 1, 1, 1}, Routing{2, 1})), Conflict, "made through the API")

	n.configure()
	assert.True(t, n.Group("shop").Enabled)
	do(n, DeleteGroup{"lobby"})
	assert.Nil(t, n.GroupNamed("lobby"))
}

func TestAMinigameOfTheAPIRunsTheFilesVariantsAndFollowsThem(t *testing.T) {
	n := newScene(t, duel())
	spec := minigameOf("rematch", Capacity{0, 1, 1, 1}, teamsOf(2, 1, 2))
	refused(n, n.changeOf(spec), NotFound, `variants[0].id "rematch" is unknown`)
	spec.Variants = []VariantChoice{{ID: "duel", Checksum: "made up", Enabled: true, Weight: 1}}
	n.define(spec)
	assert.Equal(t, n.variantOf("duel").Checksum, n.named("rematch-1").Checksum)

	next := duel()
	next.Variants[0] = choiceOf(variantOf("duel", 2), 1)
	n.configure(next)
	assert.Equal(t, 2, n.variantOf("rematch").Revision)

	n.configure()
	spec.Priority = 1
	n.define(spec)
	do(n, CollectVariants{})
	assert.Equal(t, 2, n.variantOf("rematch").Revision, "it keeps a variant that the directory has lost")

	spec.Recipe.Image = "game"
	refused(n, n.changeOf(spec), Invalid, "can have no blueprint, image")
	spec.Recipe.Resources = Resources{1000, GiB}
	n.define(spec)
	assert.Equal(t, ReadyByBridge, n.variantOf("rematch").Ready)
}

func TestAnEditedBlueprintPluginOrTemplateIsTheNextRevision(t *testing.T) {
	n := newScene(t)
	paper := BlueprintSpec{ID: "paper", Name: "Paper", Software: Software{Name: "paper", GameVersion: "1.21.4", Options: []string{"-Da=b"}}}
	n.defineBlueprint(paper)
	do(n, Define{Plugins: []Change[PluginSpec]{{Spec: PluginSpec{"perms", "Perms", SiteModrinth, "perms"}}}})
	spec := plainOf("shop", 0, 2, slots(0, 0))
	spec.Tags, spec.Recipe.Image, spec.Recipe.Blueprint, spec.Recipe.InitialHeap = []string{"EU_west"}, "", "paper", 512*MiB
	spec.Recipe.Plugins = []PluginAssignment{{ID: "a1", Plugin: "perms"}}
	n.define(spec)
	v := n.variantOf("shop")
	assert.Equal(t, []string{"java", "-Xms512M", "-Da=b", "-jar", "server.jar", "nogui"}, v.Command)
	assert.Equal(t, PaperBehindVelocity, v.Configurator)
	source := Source{Site: SiteModrinth, Location: "perms", Software: "paper", GameVersion: "1.21.4"}
	assert.Equal(t, []Download{{Path: "plugins/Perms.jar", Optional: true, Source: source}}, v.Downloads)

	paper.Name, spec.Properties = "Renamed", `{"a":1}`
	n.defineBlueprint(paper)
	n.define(spec)
	assert.Equal(t, 1, n.variantOf("shop").Revision, "labels are not content")

	paper.Software.JavaVersion = "25"
	n.defineBlueprint(paper)
	assert.Equal(t, "eclipse-temurin:25-jre", n.variantOf("shop").Image)
	do(n, DeletePlugin{"perms"})
	assert.Empty(t, n.variantOf("shop").Downloads)

	var templates []Layer
	for _, id := range []LayerID{"every", "every-paper", "every-proxy", "other", "shop", "tagged-eu-west"} {
		templates = append(templates, Layer{ID: id, Checksum: Checksum(id)})
	}
	do(n, Configure{Configuration{Templates: templates}})
	assert.Equal(t, []Layer{templates[0], templates[1], templates[5], templates[4]}, n.variantOf("shop").Layers)
	assert.Equal(t, 4, n.variantOf("shop").Revision)
	assert.Contains(t, do(n, CollectVariants{}), Checksum("other"))
	refused(n, DeleteBlueprint{"paper"}, Conflict, "still used by shop")
}

func TestADefinitionTakesEffectWholeOrNotAtAll(t *testing.T) {
	n := newScene(t)
	spec := plainOf("shop", 1, 1, slots(0, 0))
	spec.Recipe.Plugins = []PluginAssignment{{ID: "a1", Plugin: "perms"}, {ID: "a2", Plugin: "perms"}}
	define := n.changeOf(spec)
	refused(n, define, NotFound, `no plugin has the ID "perms"`)
	define.Plugins = []Change[PluginSpec]{{Spec: PluginSpec{"perms", "Perms", SiteModrinth, "perms"}}}
	refused(n, define, Conflict, "already has a plugin named Perms")
	define.Plugins[0].Spec.Name = "../Perms"
	refused(n, define, Invalid, "is not a plugin's name")

	unsafe := BlueprintSpec{ID: "vanilla", Name: "Vanilla", Software: Software{Name: "vanilla"}, Configurator: PaperBehindVelocity}
	refused(n, Define{Blueprints: []Change[BlueprintSpec]{{Spec: unsafe}}}, Invalid, "would let anybody in")
}

func TestAGroupCanBeDeletedInAnyPhaseAndIsThenForgotten(t *testing.T) {
	n := emptyScene(t)
	n.addHost("host-a", 4)
	n.define(plainOf("shop", 5, 5, slots(0, 0)))
	n.boot("shop-1")
	do(n, AdjustInstance{Instance: n.boot("shop-2").ID, To: Adjustments{Held: true}})
	n.launch(n.named("shop-3"))
	n.pass(31 * Second)
	require.NotEmpty(t, n.incidents)

	do(n, DeleteGroup{"shop"})
	refused(n, StartInstance{Group: "shop"}, NotFound, "no group")
	assert.Equal(t, []string{"shop-1 STOPPING", "shop-2 STOPPING", "shop-3 STOPPING", "shop-4 STOPPING"}, n.fleet())
	for i := range n.Host("host-a").Instances() {
		n.remove(i)
	}
	assert.Zero(t, n.Host("host-a").Reserved())
	assert.Empty(t, n.incidents)

	n.pass(RetentionWindow)
	do(n, CollectVariants{}) // its events end the servers' retention
	n.addHost("host-b", 1)
	do(n, CollectVariants{})
	assert.Nil(t, n.Group("shop"))
}

func TestPropertiesKeepTheirDigitsAndRefuseWhatCannotBeStored(t *testing.T) {
	var p Properties
	require.NoError(t, json.Unmarshal([]byte(`{ "b": 12345678901234567890, "a": {"version": 1.20} }`), &p))
	assert.Equal(t, Properties(`{"a":{"version":1.20},"b":12345678901234567890}`), p) //nolint:testifylint // JSONEq would round the number
	require.NoError(t, Properties(`{"a":"\\u0000"}`).check())
	for _, bad := range []Properties{`[]`, `{`, `{"a":"\u0000"}`, `{"a":"` + Properties(strings.Repeat("x", PropertiesLimit)) + `"}`} {
		assert.Error(t, bad.check())
	}
}

func TestAGroupWithNothingToRunQueuesItsServersAndSaysSo(t *testing.T) {
	n := newScene(t)
	spec := plainOf("shop", 1, 1, slots(0, 0))
	bare := spec
	bare.Recipe.Image = ""
	n.define(bare)
	assert.Equal(t, NothingToRun, n.InstanceBlocker(n.named("shop-1"), n.now).Cause)
	n.define(spec)
	assert.Equal(t, PhasePreparing, n.named("shop-1").Phase())
	refused(n, n.changeOf(bare), Conflict, "needs a blueprint or an image")
}

func TestARefusalThatFitsSeveralGroupsAlwaysNamesTheFirst(t *testing.T) {
	n := newScene(t)
	world := PluginSpec{ID: "maps", Name: "Maps", Site: SiteModrinth, Location: "maps"}
	chat := PluginSpec{ID: "chat", Name: "Chat", Site: SiteModrinth, Location: "chat"}
	do(n, Define{Plugins: []Change[PluginSpec]{{Spec: world}, {Spec: chat}}})
	for _, id := range []GroupID{"shop-a", "shop-b", "shop-c", "shop-d"} {
		spec := plainOf(id, 0, 1, slots(0, 0))
		spec.Recipe.Plugins = []PluginAssignment{{ID: "first", Plugin: world.ID}, {ID: "second", Plugin: chat.ID}}
		n.define(spec)
	}
	chat.Name = world.Name
	for range 32 {
		refused(n, Define{Plugins: []Change[PluginSpec]{{n.Plugin(chat.ID).Edition, chat}}}, Conflict, "shop-a already has a plugin")
	}
}
