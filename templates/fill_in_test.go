package templates_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/domain"
)

func TestTheFilesToFillInAddUpAndTheLastLayersTextCounts(t *testing.T) {
	variant := mustResolve(t, files{
		"base/variant.yml": base + "fill_in: [a.yml]", "base/a.yml": "${secret.OLD}", "base/b/c.yml": "${secret.C} ${SPAWNER_PORT}",
		"final/variant.yml": arena + `fill_in: [a.yml, b\c.yml]`, "final/a.yml": "${secret.A}",
	})
	assert.Equal(t, []string{"a.yml", "b/c.yml"}, variant.FillIn)
	assert.Equal(t, []domain.SecretName{"A", "C"}, variant.Secrets())
}

func TestWhatCannotBeFilledInIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		"fill_in: [gone.yml]":            `"gone.yml" is no file of variant arena or its parents`,
		"fill_in: [../base/variant.yml]": "is no file of variant arena",
		"fill_in: [variant.yml]":         "is no file of variant arena",
		"fill_in: [typo.yml]":            "refers to ${SPAWNER_PROT}, which is not one of",
		"fill_in: [wide.yml]":            "is not text in UTF-8",
		"fill_in: [large.yml]":           "is larger than 1M",
		"command: [run, '${secret.A}']":  "pass it in environment",
	} {
		_, err := resolve(t, files{
			"final/variant.yml": arena + line, "final/typo.yml": "${SPAWNER_PROT}", "final/wide.yml": "a\x00",
			"final/large.yml": strings.Repeat(" ", 1<<20+1),
		})
		assert.ErrorContains(t, err, want, line)
	}
}
