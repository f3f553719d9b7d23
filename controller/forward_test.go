package controller

import (
	"bytes"
	"encoding/json"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

func TestEveryCommandIsForwardedOrTheOwnersOwn(t *testing.T) {
	own := []string{"Resume", "Reconcile", "Tick", "KeepAlive", "Report", "AuthorizeLaunch", "RecordOrphan", "ReportForeign", "TaskRan"}
	sources, err := filepath.Glob("../domain/*.go")
	require.NoError(t, err)
	var commands []string
	for _, source := range sources {
		file, err := parser.ParseFile(token.NewFileSet(), source, nil, 0)
		require.NoError(t, err)
		for _, declaration := range file.Decls {
			if method, ok := declaration.(*ast.FuncDecl); ok && method.Recv != nil && method.Name.Name == "decide" {
				if receiver, ok := method.Recv.List[0].Type.(*ast.Ident); ok && receiver.IsExported() {
					commands = append(commands, receiver.Name)
				}
			}
		}
	}
	forwarded := slices.DeleteFunc(commands, func(name string) bool { return slices.Contains(own, name) })
	assert.Len(t, receivers, len(forwarded), "receivers must list each of %v", forwarded)
}

func TestReleasedCommandsAreReceivedUnderTheirReleasedNames(t *testing.T) {
	lines, err := os.ReadFile("../domain/testdata/released_commands.jsonl")
	require.NoError(t, err)
	for line := range bytes.Lines(lines) {
		var released struct{ Type string }
		require.NoError(t, json.Unmarshal(line, &released))
		assert.Contains(t, receivers, released.Type)
	}
}

func TestAForwardedCommandWhoseAnswerIsLostTakesEffectOnce(t *testing.T) {
	r := newRig(t)
	owner, _ := r.addOwner()
	peers, party := &Peers{Client: http.DefaultClient, Token: "token"}, newParty()
	receive := peers.forwardHandler(func(domain.NetworkID) *Gateway { return owner.Gateway })
	var attempts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if attempts.Add(1) > 1 {
			receive.ServeHTTP(w, request)
			return
		}
		receive.ServeHTTP(httptest.NewRecorder(), request)
		_, err := Do(t.Context(), owner.Gateway, operator, domain.Leave{Group: party.Group, Party: party.Party})
		assert.NoError(t, err)
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(server.Close)
	other := r.addReplica("second")
	other.peers = peers
	other.pointAt(remoteOwner{name: "first", url: server.URL})

	assert.Equal(t, []domain.TicketID{other.enqueue(party)}, r.tickets())
	assert.EqualValues(t, 2, attempts.Load())

	_, err := Do(t.Context(), other.Gateway, operator, domain.DrainHost{Host: "nowhere"})
	refusal, refused := errors.AsType[*domain.Refusal](err)
	require.True(t, refused, err)
	assert.Equal(t, domain.NotFound, refusal.Kind)

	other.pointAt(remoteOwner{name: "first", url: server.URL, databaseAway: true})
	_, err = Do(t.Context(), other.Gateway, operator, party)
	assert.ErrorContains(t, err, "the database is away")
}
