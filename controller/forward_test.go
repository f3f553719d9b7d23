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
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/fastjson"
)

func TestEveryCommandIsForwardedOrTheOwnersOwn(t *testing.T) {
	own := []string{
		"Resume", "Reconcile", "Tick", "KeepAlive", "Report", "AuthorizeLaunch", "RecordOrphan", "ReportForeign", "TaskRan",
		"SetClockBack", "SetClockForward", "ReportControllers",
	}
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

// fill gives every part of a value something other than zero.
func fill(t *testing.T, v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`{"winner":"<red>"}`))
	case v.Type() == reflect.TypeFor[domain.Properties]():
		v.SetString(`{"map":"red"}`)
	case kind == reflect.Struct:
		for field, value := range v.Fields() {
			require.True(t, field.IsExported() || field.Anonymous, "%s.%s would be lost between controllers", v.Type(), field.Name)
			fill(t, value)
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(t, v.Index(0))
	case kind == reflect.Array:
		fill(t, v.Index(0))
	case kind == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(t, key)
		fill(t, value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case kind == reflect.String:
		v.SetString("text")
	case kind == reflect.Bool:
		v.SetBool(true)
	case kind == reflect.Int64:
		v.SetInt(3e9)
	default:
		v.Set(reflect.ValueOf(3).Convert(v.Type()))
	}
}

func TestEveryCommandAndResultSurvivesItsForwarding(t *testing.T) {
	for name, receiver := range receivers {
		for _, part := range []reflect.Type{receiver.command, receiver.result, reflect.TypeFor[domain.Request]()} {
			empty, full := reflect.New(part), reflect.New(part)
			fill(t, full.Elem())
			for _, sent := range []any{empty.Interface(), full.Interface()} {
				encoded, err := fastjson.MarshalSparse(sent)
				require.NoError(t, err, name)
				received := reflect.New(part).Interface()
				require.NoError(t, fastjson.UnmarshalExactly(encoded, received), name)
				assert.Equal(t, sent, received, name)
			}
		}
	}
}

func TestAnOlderOwnerRefusesWhatItWouldUnderstandInPart(t *testing.T) {
	r := newRig(t)
	owner, _ := r.addOwner()
	encoded, err := encodeForwarded(network, operator, newParty())
	require.NoError(t, err)
	refusalOf := func(old, changed string) *domain.Refusal {
		request := httptest.NewRequest(http.MethodPost, ForwardPath, strings.NewReader(strings.Replace(string(encoded), old, changed, 1)))
		answer, err := decideForwarded(request, func(domain.NetworkID) *Gateway { return owner.Gateway })
		require.NoError(t, err)
		var reply forwardReply[domain.Entry]
		require.NoError(t, json.Unmarshal(answer, &reply))
		return reply.Refusal
	}
	for old, changed := range map[string]string{
		`"command":{`: `"command":{"Rating":7,`, `"request":{`: `"request":{"Urgent":true,`, `"Enqueue"`: `"Teleport"`,
	} {
		assert.ErrorContains(t, refusalOf(old, changed), "upgrade the other controllers first")
	}
	assert.Empty(t, r.tickets())
	assert.Nil(t, refusalOf("", ""))
}

func TestTheWaitForAnOwnerCountsTowardARequestsAge(t *testing.T) {
	r := newRig(t)
	var age atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var forwarded forwardRequest
		assert.NoError(t, json.NewDecoder(request.Body).Decode(&forwarded))
		if age.Swap(int64(forwarded.Request.Age)) == 0 {
			time.Sleep(retryPause)
			w.WriteHeader(statusOf[errNotTaken])
		}
		_, _ = w.Write([]byte("{}"))
	}))
	t.Cleanup(server.Close)
	other := r.addReplica("second")
	other.peers = &Peers{Client: http.DefaultClient}
	other.pointAt(remoteOwner{name: "first", url: server.URL})
	_, err := Do(t.Context(), other.Gateway, domain.Request{Actor: domain.Operator, Age: domain.Second}, domain.Disconnect{})
	require.NoError(t, err)
	assert.GreaterOrEqual(t, time.Duration(age.Load()), time.Second+retryPause)
}
