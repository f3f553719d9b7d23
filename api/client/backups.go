package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/restic"
)

const (
	// slowAnswer is how long an attempt waits for a reply that needs an upload, or a distant store.
	slowAnswer = 2 * time.Minute
	// transferLimit ends a download that has stalled.
	transferLimit = 10 * time.Minute
)

// RecoveryKey reads the password of the installation's backups, and notes that an operator has it.
func (c *Client) RecoveryKey(ctx context.Context) (wire.Recovery, error) {
	return call[wire.Recovery](ctx, c, http.MethodPost, path("/recovery-key"), nothing{})
}

// OpenBackups is for agents: it finds the repository of a world.
func (c *Client) OpenBackups(ctx context.Context, group domain.GroupID, wanted wire.BackupRequest) (wire.BackupAccess, error) {
	patient := *c
	patient.config.Timeout = slowAnswer
	access, err := call[wire.BackupAccess](ctx, &patient, http.MethodPost, path("/backup-repositories/%v", group), wanted)
	if HasCode(err, wire.CodeNotFound) {
		err = absentError{err}
	}
	return access, err
}

// TraceWorld is for agents: it looks for backups of a world that the database does not know.
func (c *Client) TraceWorld(ctx context.Context, group domain.GroupID) (wire.WorldTrace, error) {
	patient := *c
	patient.config.Timeout = slowAnswer
	return get[wire.WorldTrace](ctx, &patient, path("/backup-repositories/%v", group))
}

// OwnTrace is for controllers: it has another one look for those in the places that it reaches.
func (c *Client) OwnTrace(ctx context.Context, network domain.NetworkID, group domain.GroupID) (wire.WorldTrace, error) {
	query := url.Values{"network": {string(network)}, "group": {string(group)}}
	return get[wire.WorldTrace](ctx, c, wire.PeerBackupsPath+"/trace?"+query.Encode())
}

// BackupFiles is for agents: it is the repository of a world in one place.
func (c *Client) BackupFiles(group domain.GroupID, place wire.PlaceID) restic.Store {
	return remoteStore{c, path("/backup-repositories/%v/%v", group, place)}
}

// BackupPlaces is for controllers: it lists the places that another one reaches.
func (c *Client) BackupPlaces(ctx context.Context) ([]wire.BackupPlace, error) {
	return get[[]wire.BackupPlace](ctx, c, wire.PeerBackupsPath)
}

// PlaceFiles is for controllers: it is all that the installation keeps in such a place.
func (c *Client) PlaceFiles(place wire.PlaceID) restic.Store {
	return remoteStore{c, wire.PeerBackupsPath + "/" + url.PathEscape(string(place))}
}

// absentError makes a reply an [fs.ErrNotExist].
type absentError struct{ error }

func (a absentError) Unwrap() []error { return []error{a.error, fs.ErrNotExist} }

type remoteStore struct {
	client *Client
	path   string
}

func (s remoteStore) request(method, resource string, query url.Values) request {
	return request{method: method, path: fmt.Sprintf("%s/%s?%s", s.path, resource, query.Encode()), timeout: slowAnswer}
}

func (s remoteStore) Put(ctx context.Context, name string, content []byte) error {
	r := s.request(http.MethodPut, "file", url.Values{"name": {name}})
	r.encoded = content
	_, err := exchange[nothing](ctx, s.client, r)
	return err
}

func (s remoteStore) Get(ctx context.Context, name string, span restic.Span) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, transferLimit)
	defer cancel()
	query := url.Values{"name": {name}, "offset": {strconv.FormatInt(span.Offset, 10)}, "length": {strconv.FormatInt(span.Length, 10)}}
	var content bytes.Buffer
	err := s.client.sendWithRetries(ctx, s.request(http.MethodGet, "file", query), func(response *http.Response) error {
		content.Reset()
		content.Grow(int(min(response.ContentLength, restic.FileLimit)) + bytes.MinRead)
		_, err := content.ReadFrom(io.LimitReader(response.Body, restic.FileLimit))
		return err
	})
	if HasCode(err, wire.CodeNoFile) {
		err = absentError{err}
	}
	return content.Bytes(), err
}

func (s remoteStore) List(ctx context.Context, dir string) ([]restic.File, error) {
	return exchange[[]restic.File](ctx, s.client, s.request(http.MethodGet, "files", url.Values{"dir": {dir}}))
}

func (s remoteStore) Remove(ctx context.Context, name string) error {
	_, err := exchange[nothing](ctx, s.client, s.request(http.MethodDelete, "file", url.Values{"name": {name}}))
	return err
}
