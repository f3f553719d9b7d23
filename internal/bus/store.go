package bus

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// CheckJetStream fails while the servers behind a controller's connection can store no order.
func CheckJetStream(ctx context.Context, conn *nats.Conn) error {
	if !conn.IsConnected() {
		return errors.New("there is no connection")
	}
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, jetStreamTimeout)
	defer cancel()
	_, err = js.AccountInfo(ctx)
	return err
}

// CheckStore fails once a write to the store has failed, since NATS never tries another.
func (s *Embedded) CheckStore() error {
	if !s.nats.JetStreamEnabled() {
		return errors.New("JetStream has shut down")
	}
	if health := s.nats.Healthz(nil); health.Error != "" {
		return errors.New(health.Error)
	}
	return nil
}

// ReopenStore starts JetStream again, and keeps every connection. With afresh it sets the store aside first.
func (s *Embedded) ReopenStore(afresh bool) error {
	if err := s.nats.ShutdownJetStream(); err != nil {
		return err
	}
	if afresh {
		if _, _, err := s.setStoreAside(); err != nil {
			return err
		}
	}
	config := s.store
	if err := s.nats.EnableJetStream(&config); err != nil {
		return err
	}
	return s.CheckStore()
}

// setStoreAside replaces any store that was set aside before.
func (s *Embedded) setStoreAside() (store, aside string, _ error) {
	store = filepath.Join(s.config.Dir, server.JetStreamStoreDir)
	aside = store + ".damaged"
	return store, aside, errors.Join(os.RemoveAll(aside), os.Rename(store, aside))
}
