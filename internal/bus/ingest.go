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

// ingestPrefix is the prefix under which a stream takes messages, and which it strips before
// it stores them. NATS sends its replies to whatever subject a client names, with no
// regard to that client's rights, so only a subject that no host knows keeps hosts out.
type ingestPrefix string

// ingestPrefixOf derives from the password that all controllers share, and no host has.
func ingestPrefixOf(conn *nats.Conn, network domain.NetworkID) ingestPrefix {
	digest := hmac.New(sha256.New, []byte(conn.Opts.Password))
	digest.Write([]byte("inlet of " + token(network)))
	return ingestPrefix(token(network) + ".internal.inlet." + hex.EncodeToString(digest.Sum(nil)[:16]) + ".")
}

// to is where to publish what is to be stored under subject.
func (i ingestPrefix) to(subject string) string { return string(i) + subject }

// guard makes a stream hold the subjects below prefix, and take them through the inlet only.
func (i ingestPrefix) guard(prefix string, config jetstream.StreamConfig) jetstream.StreamConfig {
	config.Subjects = []string{i.to(prefix + ">")}
	config.SubjectTransform = &jetstream.SubjectTransformConfig{Source: config.Subjects[0], Destination: prefix + ">"}
	return config
}

// ensureGuarded is [EnsureStream], and also refits, with all that it holds, a stream
// that was made under another password or before there were inlets.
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
