package agent

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"spawner/domain"
)

func TestADetailFitsItsLimitWithoutSplittingACharacter(t *testing.T) {
	for _, padding := range []string{"", "a", "aa"} {
		text := padding + strings.Repeat("€", 2000) + padding
		for _, failure := range []domain.Failure{
			startFailure(errors.New(text), nil),
			endFailure(Status{Phase: Exited, Output: []byte(text)}, nil, false),
		} {
			assert.InDelta(t, domain.FailureDetailLimit-1, len(failure.Detail), 1)
			assert.True(t, utf8.ValidString(failure.Detail))
		}
	}
}

func TestATokenThatTheOutputsCutSplitDoesNotShow(t *testing.T) {
	const token = "default.instance.signature"
	output := token[3:] + strings.Repeat("\x00", OutputLimit) + " and then " + token
	detail := endFailure(Status{Phase: Exited, Output: []byte(output)}, mask{fingerprintOf(token)}, false).Detail
	assert.NotContains(t, detail, "signature")
	assert.Contains(t, detail, "then [redacted]")
}

func TestATokenIsMaskedThroughColourCodesAndAtALinesCut(t *testing.T) {
	const token = "default.instance.signature"
	secrets := mask{fingerprintOf(token)}
	assert.Equal(t, "a=[redacted], b=[redacted]", secrets.scrubLine("a=default.\x1b[1minstance.signature, b="+token))

	var line LineBuffer
	line.Add([]byte(strings.Repeat("\x00", rawLineLimit-len(token)+1) + token))
	assert.Empty(t, secrets.scrubLine(line.Take()))
}

func TestSecretsAreMaskedWhateverTheirShape(t *testing.T) {
	secrets := record{Secrets: maskOf(map[domain.SecretName]string{
		"INNER": "horse", "SPACED": "correct horse\tbattery", "LINES": "{\r\n  \"key\": \"abc\"\r\n}", "TINY": "1",
	})}.mask()
	assert.Equal(t, "[redacted], a [redacted] and 1 {", secrets.scrubLine("correct horse\tbattery, a horse and 1 {"))
	assert.Equal(t, "  [redacted]", secrets.scrubLine(`  "key": "abc"`))
}

func TestAJVMThatRanOutOfHeapIsNamedSo(t *testing.T) {
	output := []byte("Terminating due to java.lang.OutOfMemoryError: Java heap space")
	status := Status{Phase: Exited, Ending: "exited with status 3", Output: output}
	assert.Equal(t, domain.OutOfMemory, endFailure(status, nil, false).Reason)
}
