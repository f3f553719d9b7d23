package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASizeIsWrittenInTheUnitThatSuitsIt(t *testing.T) {
	for size, want := range map[Bytes]string{
		0: "0 B", 999: "999 B", 1000: "1.0 kB", 999_949: "999.9 kB", 999_999: "1.0 MB", 52_428_800: "52.4 MB", 3e9: "3.0 GB", 2e15: "2000.0 TB",
	} {
		assert.Equal(t, want, size.Brief())
	}
}
