package audit

import (
	"fmt"
	"go/ast"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/testkit/golden"
)

func TestEveryTypeOfEventHasASentence(t *testing.T) {
	for _, eventType := range domain.EventTypes() {
		fact, _ := domain.NewFact(eventType)
		sentence := new(narrator).sentence(decodedEvent{Record: &eventstore.Record{Type: eventType}, fact: fact})
		assert.NotContains(t, sentence, unworded, "give it one in sentences.go")
	}
}

func TestTheSampleLogInSentences(t *testing.T) {
	sample, err := os.Open("../../eventstore/testdata/sample/log.jsonl")
	require.NoError(t, err)
	defer sample.Close()
	var told strings.Builder
	teller := narrator{trusted: true, servers: map[domain.InstanceID]server{}}
	require.NoError(t, eventstore.ReadExport(sample, func(record *eventstore.Record) error {
		fact, err := record.Fact()
		if created, ok := fact.(*domain.InstanceCreated); ok {
			teller.servers[created.Instance] = server{name: (&domain.Instance{Origin: created.Origin}).Name()}
		}
		fmt.Fprintln(&told, record.Position, teller.line(decodedEvent{Record: record, fact: fact}).Text)
		return err
	}))
	golden.Assert(t, "testdata/sample.txt", told.String())
}

// codes reads the domain's constants by the name of their type, since Go cannot list them.
func codes(t *testing.T) map[string][]string {
	byType := map[string][]string{}
	for _, file := range domainFiles(t) {
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 {
				if literal, ok := spec.Values[0].(*ast.BasicLit); ok {
					code, _ := strconv.Unquote(literal.Value)
					byType[fmt.Sprint(spec.Type)] = append(byType[fmt.Sprint(spec.Type)], code)
				}
			}
		}
	}
	return byType
}

func assertWorded[Code ~string](t *testing.T, codes map[string][]string, phrases map[Code]string) {
	t.Helper()
	name := strings.TrimPrefix(fmt.Sprintf("%T", Code("")), "domain.")
	require.NotEmpty(t, codes[name])
	for _, code := range codes[name] {
		_, worded := phrases[Code(code)]
		assert.True(t, worded, "the %s %s has no words", name, code)
	}
}

func TestEveryReasonHasWordsAndEveryBlockerARemedy(t *testing.T) {
	all := codes(t)
	assertWorded(t, all, closeReasons)
	assertWorded(t, all, leaveReasons)
	assertWorded(t, all, unratedReasons)
	assertWorded(t, all, departures)
	assertWorded(t, all, moveEnds)
	assertWorded(t, all, endReasons)
	assertWorded(t, all, startReasons)
	assertWorded(t, all, drainReasons)
	assertWorded(t, all, stopReasons)
	assertWorded(t, all, failureReasons)
	assertWorded(t, all, hostHealths)
	assertWorded(t, all, hostAdmins)
	assertWorded(t, all, remedies)
	assertWorded(t, all, jobReasons)
	assertWorded(t, all, worldChanges)
}

func TestATroubleKeepsTheRemedyAtItsEnd(t *testing.T) {
	long := strings.Repeat("The server failed. ", 20) + "Try again."
	fact := &domain.IncidentOpened{Finding: domain.Finding{Summary: long}}
	sentence := new(narrator).sentence(decodedEvent{Record: &eventstore.Record{}, fact: fact})
	assert.Contains(t, sentence, long)
}

func TestASentenceCannotSteerATerminal(t *testing.T) {
	fact := &domain.SessionEnded{Session: "S", Reason: domain.EndGameCancelled, Detail: "\x1b[2Jbad\r\u202e map\nsecond line"}
	line := new(narrator).line(decodedEvent{Record: &eventstore.Record{Actor: "key:night-shift"}, fact: fact})
	assert.Equal(t, "Match S was called off: bad map (by key night-shift).", line.Text)
}
