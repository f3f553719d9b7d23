package agent

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAServersPathsAreUTF8WhateverTheAgentsLocale(t *testing.T) {
	for agents, servers := range map[string]string{"": "C.UTF-8", "C": "C.UTF-8", "fr_FR@euro": "C.UTF-8", "de_DE.utf8": "de_DE.utf8"} {
		t.Setenv("LANG", agents)
		assert.Equal(t, []string{"LANG=" + servers}, serverEnvironment(nil, []string{"LANG"}, references{}))
	}
}
