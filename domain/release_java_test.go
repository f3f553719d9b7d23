package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestABlueprintGetsTheJavaOfItsVersionWhenItIsDefined(t *testing.T) {
	n := newScene(t)
	paper := BlueprintSpec{ID: "paper", Name: "Paper", Software: Software{Name: "paper", GameVersion: "26.3", JavaVersion: "21"}}
	refused(n, Define{Blueprints: []Change[BlueprintSpec]{{Spec: paper}}}, Invalid, "paper 26.3 needs Java 25 or later, not 21")

	paper.Software.JavaVersion = ""
	n.defineBlueprint(paper)
	spec := plainOf("shop", 0, 2, slots(0, 0))
	spec.Recipe.Image, spec.Recipe.Blueprint = "", "paper"
	n.define(spec)
	assert.Equal(t, "eclipse-temurin:25-jre", n.variantOf("shop").Image)
	assert.Empty(t, n.variantOf("shop").Downloads, "a template may hold its jar")
}

func TestAMakersVersionIsUpdatedUnlessItsBuildIsNamed(t *testing.T) {
	newest := Download{Path: ServerJar, Source: Source{Site: SitePaperMC, Location: "paper", Version: "26.3", Java: 25}}
	n := downloading(t, newest)
	n.pin(newest, "build 1")
	n.bootAll()
	n.update(newest, "build 2")
	assert.Equal(t, RolloutCanary, n.Group("lobby").Rollouts["lobby"].State)

	named := newest
	named.Source.Build = 1
	n.releaseWith(2, named)
	assert.NotEqual(t, n.recordOf(newest).ID, n.recordOf(named).ID)
	refused(n, UpdateDownload{n.recordOf(named).ID}, Conflict, "its build")
}
