package bus

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"spawner/domain"
)

// ingestPrefix is a secret subject prefix: a stream takes messages only under it, and strips it before it
// stores them. NATS sends a reply to any subject that a client names, whatever that client's rights. So
// only a subject that no host knows keeps hosts from writing to the stream.
type ingestPrefix string

// ingestPrefixOf derives from the password that all controllers share, and no host has.
func ingestPrefixOf(conn *nats.Conn, network domain.NetworkID) ingestPrefix {
	digest := hmac.New(sha256.New, []byte(conn.Opts.Password))
	digest.Write([]byte("inlet of " + token(network)))
	return ingestPrefix(token(network) + ".internal.inlet." + hex.EncodeToString(digest.Sum(nil)[:16]) + ".")
}

// to is where to publish what is to be stored under subject.
func (i ingestPrefix) to(subject string) string { return string(i) + subject }

// guard makes a stream hold the subjects below prefix, and take them through the ingest prefix only.
func (i ingestPrefix) guard(prefix string, config jetstream.StreamConfig) jetstream.StreamConfig {
	config.Subjects = []string{i.to(prefix + ">")}
	config.SubjectTransform = &jetstream.SubjectTransformConfig{Source: config.Subjects[0], Destination: prefix + ">"}
	return config
}

// ensureGuarded is [EnsureStream], but also updates the subjects of an existing stream that has another
// ingest prefix, as after a change of password, or none. The stream keeps its messages.
func ensureGuarded(ctx context.Context, js jetstream.JetStream, config jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := EnsureStream(ctx, js, config)
	if err != nil || slices.Equal(stream.CachedInfo().Config.Subjects, config.Subjects) {
		return stream, err
	}
	ctx, cancel := context.WithTimeout(ctx, jetStreamTimeout)
	defer cancel()
	found := stream.CachedInfo().Config
	config.Replicas, config.Storage = found.Replicas, found.Storage
	if stream, err = js.UpdateStream(ctx, config); err != nil {
		return nil, fmt.Errorf("refit the stream %s: %w", config.Name, err)
	}
	return stream, nil
}
