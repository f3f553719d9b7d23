package projections

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheDictionaryOfStoredDocumentsIsUnchanged(t *testing.T) {
	assert.Equal(t, "040471c0bf0876cb6725f3b89a0001e3b9b3d5adacd185af726a5fce78353286", fmt.Sprintf("%x", sha256.Sum256(dictionary)))
}
