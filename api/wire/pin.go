package wire

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
)

const pinPrefix = "sha256//"

// Pin is the digest of a public key, as curl's --pinnedpubkey takes it.
type Pin string

// PinOf digests a public key in DER form.
func PinOf(publicKey []byte) Pin {
	digest := sha256.Sum256(publicKey)
	return Pin(pinPrefix + base64.StdEncoding.EncodeToString(digest[:]))
}

// Check accepts a well-formed pin, or none.
func (p Pin) Check() error {
	encoded, found := strings.CutPrefix(string(p), pinPrefix)
	if digest, err := base64.StdEncoding.DecodeString(encoded); p != "" && (!found || err != nil || len(digest) != sha256.Size) {
		return fmt.Errorf("%.80q is not a pin: expected %s and a digest in base64", p, pinPrefix)
	}
	return nil
}
