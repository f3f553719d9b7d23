// Package restic saves directories in repositories of restic's format, version 2, and fetches them again.
// So every backup opens with the stock tool, which offers no library of its own.
//
// Files are cut at fixed offsets, which the format allows: a region file is rewritten in place, sector
// by sector, so looking for shifted content would cost time and find nothing.
package restic

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/restic/chunker"
	"golang.org/x/crypto/scrypt"
	"golang.org/x/sync/semaphore"
)

// The entries of a repository.
const (
	configFile   = "config"
	keysDir      = "keys"
	packsDir     = "data"
	indexDir     = "index"
	snapshotsDir = "snapshots"
	locksDir     = "locks"
)

const (
	// workers is how many files or packs are in hand at once. Each holds at most a pack in memory.
	workers = 4
	// FileLimit bounds any file of a repository, and what it decompresses to.
	FileLimit = 128 << 20
	// UsualFileSize is enough for all but the list of a huge folder.
	UsualFileSize = packSize + 2*chunkSize
	// compressedMark begins a document that is compressed.
	compressedMark = 2
	// polynomial finds the cuts in a stream. Any irreducible one will do.
	polynomial chunker.Pol = 0x25b468838dcb75
)

// ErrDamaged means that something in a repository is missing, or is not what was written.
var ErrDamaged = errors.New("damaged")

// inTransit bounds the packs on their way to or from a store, and so the memory, however many worlds are at work.
// They take turns pack by pack, so that a move does not wait for another world's backup to end.
var inTransit = semaphore.NewWeighted(workers)

var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, // only bad options fail
			zstd.WithEncoderConcurrency(workers), zstd.WithWindowSize(chunkSize), zstd.WithEncoderCRC(false))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(workers), zstd.WithDecoderMaxMemory(FileLimit))
		return decoder
	})
)

// ID is the SHA-256 of what it names.
type ID [sha256.Size]byte

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText implements [encoding.TextMarshaler].
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *ID) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(id)) {
		return fmt.Errorf("%.80q is no SHA-256", text)
	}
	_, err := hex.Decode(id[:], text)
	return err
}

func fileName(dir string, id ID) string {
	if dir == packsDir {
		return path.Join(dir, id.String()[:2], id.String())
	}
	return path.Join(dir, id.String())
}

// Repository is a set of snapshots that share their content.
type Repository struct {
	Store Store
	Key   Key
}

// Create makes the repository, unless it is there. The password lets restic open it, and must be random:
// it is hardly stretched. Two callers may create the same repository at once.
func (r Repository) Create(ctx context.Context, password string) error {
	if _, err := r.Store.Get(ctx, configFile, Span{}); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file := struct {
		Created time.Time `json:"created"`
		KDF     string    `json:"kdf"`
		N       int       `json:"N"`
		R       int       `json:"r"`
		P       int       `json:"p"`
		Salt    []byte    `json:"salt"`
		Data    []byte    `json:"data"`
	}{Created: time.Now(), KDF: "scrypt", N: 1024, R: 8, P: 1, Salt: make([]byte, 64)}
	rand.Read(file.Salt)
	wrapping, err := scrypt.Key([]byte(password), file.Salt, file.N, file.R, file.P, len(Key{}))
	if err != nil {
		return err
	}
	file.Data = Key(wrapping).seal(nil, r.Key.document())
	encoded, err := json.Marshal(file)
	if err != nil {
		return err
	}
	if err := r.Store.Put(ctx, fileName(keysDir, sha256.Sum256(encoded)), encoded); err != nil {
		return err
	}
	var id ID
	rand.Read(id[:])
	config := fmt.Appendf(nil, `{"version":2,"id":"%s","chunker_polynomial":"%x"}`, id, uint64(polynomial))
	return r.Store.Put(ctx, configFile, r.Key.seal(nil, config))
}

// list returns the files of one directory by their IDs, and leaves out strangers.
func (r Repository) list(ctx context.Context, dir string) (map[ID]File, error) {
	files, err := r.Store.List(ctx, dir)
	byID := make(map[ID]File, len(files))
	for _, file := range files {
		var id ID
		if id.UnmarshalText([]byte(path.Base(file.Name))) == nil && file.Name == fileName(dir, id) {
			byID[id] = file
		}
	}
	return byID, err
}

func writeDocument[T any](ctx context.Context, r Repository, dir string, document T) (ID, error) {
	encoded, err := json.Marshal(document)
	if err != nil {
		return ID{}, err
	}
	sealed := r.Key.seal(nil, compressor().EncodeAll(encoded, []byte{compressedMark}))
	id := sha256.Sum256(sealed)
	return id, r.Store.Put(ctx, fileName(dir, id), sealed)
}

func readDocument[T any](ctx context.Context, r Repository, dir string, id ID) (document T, _ error) {
	sealed, err := r.Store.Get(ctx, fileName(dir, id), Span{})
	if err != nil {
		return document, err
	}
	encoded, err := r.Key.open(sealed)
	if err == nil && len(encoded) > 0 && encoded[0] == compressedMark {
		encoded, err = decompressor().DecodeAll(encoded[1:], nil)
	}
	if err == nil {
		err = json.Unmarshal(encoded, &document)
	}
	if err != nil {
		return document, fmt.Errorf("%s is %w: %w", fileName(dir, id), ErrDamaged, err)
	}
	return document, nil
}
