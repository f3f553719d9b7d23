package restic

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/crypto/poly1305" //nolint:staticcheck // the format prescribes Poly1305-AES
)

// sealOverhead is the nonce before a ciphertext and the tag after it.
const sealOverhead = aes.BlockSize + poly1305.TagSize

var errForged = errors.New("it does not match its signature")

// Key opens one repository. It is a key for AES-256, and then the k and r of Poly1305-AES.
type Key [64]byte

// DeriveKey returns the key of a named repository. It tells nothing of the password, or of another repository's key.
func DeriveKey(password, repository string) Key {
	mac := hmac.New(sha512.New, []byte(password))
	mac.Write([]byte(repository))
	return Key(mac.Sum(nil))
}

func (Key) String() string { return "[repository key]" }

func (k Key) document() []byte {
	text := base64.StdEncoding.EncodeToString
	return fmt.Appendf(nil, `{"encrypt":%q,"mac":{"k":%q,"r":%q}}`, text(k[:32]), text(k[32:48]), text(k[48:]))
}

func (k Key) ciphers(nonce []byte) (cipher.Stream, *[32]byte) {
	content, _ := aes.NewCipher(k[:32]) // only a wrong length fails
	masking, _ := aes.NewCipher(k[32:48])
	var signing [32]byte
	copy(signing[:16], k[48:])
	masking.Encrypt(signing[16:], nonce)
	return cipher.NewCTR(content, nonce), &signing
}

// seal appends the encrypted and signed form of plain.
func (k Key) seal(to, plain []byte) []byte {
	start, size := len(to), len(plain)+sealOverhead
	to = slices.Grow(to, size)[:start+size]
	nonce, text, tag := split(to[start:])
	rand.Read(nonce)
	stream, signing := k.ciphers(nonce)
	stream.XORKeyStream(text, plain)
	poly1305.Sum(tag, text, signing)
	return to
}

// open decrypts in place.
func (k Key) open(sealed []byte) ([]byte, error) {
	if len(sealed) < sealOverhead {
		return nil, errForged
	}
	nonce, text, tag := split(sealed)
	stream, signing := k.ciphers(nonce)
	if !poly1305.Verify(tag, text, signing) {
		return nil, errForged
	}
	stream.XORKeyStream(text, text)
	return text, nil
}

func split(sealed []byte) (nonce, text []byte, tag *[poly1305.TagSize]byte) {
	end := len(sealed) - poly1305.TagSize
	return sealed[:aes.BlockSize], sealed[aes.BlockSize:end], (*[poly1305.TagSize]byte)(sealed[end:])
}
