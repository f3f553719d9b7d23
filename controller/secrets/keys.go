package secrets

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"strings"
)

const shortestKey = 32

// Key seals secrets with AES-256-GCM.
type Key struct {
	// id is stored beside each secret, and tells nothing of the key.
	id     string
	cipher cipher.AEAD
}

// NewKey derives a key from material that is already hard to guess.
func NewKey(material []byte) Key {
	// With these sizes, none of the three can fail.
	derived, _ := hkdf.Key(sha256.New, material, nil, "spawner secrets", 32+8)
	block, _ := aes.NewCipher(derived[:32])
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return Key{hex.EncodeToString(derived[32:]), sealer}
}

// ReadKeys reads a file with one key on each line.
func ReadKeys(file string) ([]Key, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var keys []Key
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\ufeff")) {
		if line = strings.TrimSpace(line); len(line) >= shortestKey {
			keys = append(keys, NewKey([]byte(line)))
		} else if line != "" {
			return nil, fmt.Errorf("%s has a key of %d characters, and each needs %d; `openssl rand -hex 32` makes one",
				file, len(line), shortestKey)
		}
	}
	if keys == nil {
		return nil, fmt.Errorf("%s holds no key; `openssl rand -hex 32` makes one", file)
	}
	return keys, nil
}
