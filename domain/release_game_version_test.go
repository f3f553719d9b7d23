package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAVariantKnowsItsGameVersionOnlyWhereItNamesOne(t *testing.T) {
	of := func(software Software) (v Variant) {
		software.ApplyTo(&v, 0)
		return v
	}
	itzg := func(version string) Variant {
		return Variant{Image: "itzg/minecraft-server:java25", Environment: map[string]string{"VERSION": version}}
	}
	assert.Equal(t, "26.3", of(Software{Name: "paper", GameVersion: "26.3", FromMaker: true}).GameVersion())
	assert.Equal(t, "1.21.4", of(Software{Name: "spigot", GameVersion: "1.21.4", JarURL: "https://example.com/a.jar"}).GameVersion())
	assert.Empty(t, of(Software{Name: "bungeecord", GameVersion: "1.21.4"}).GameVersion())
	assert.Equal(t, "1.21.4", itzg("1.21.4").GameVersion())
	assert.Empty(t, itzg("LATEST").GameVersion())
	assert.Empty(t, of(Software{Name: "velocity", Version: "4.2.0", FromMaker: true}).GameVersion())
}
