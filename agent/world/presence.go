package world

import (
	"errors"
	"io"
	"os"
)

// blankFile is in a home whose world was empty when it was marked. That tells it from one that has lost its files.
const blankFile = "blank"

// HasFiles says that the home has a world, or is about to through [Home.Recover].
func (h Home) HasFiles() bool {
	return exists(h.join(incomingDir)) || exists(h.Data()) && (!h.isEmpty() || exists(h.join(blankFile)))
}

func (h Home) isEmpty() bool {
	dir, err := os.Open(h.Data())
	if err != nil {
		return false
	}
	defer dir.Close()
	_, err = dir.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

func (h Home) noteBlank() error {
	if h.isEmpty() {
		return os.WriteFile(h.join(blankFile), nil, 0o600)
	}
	return os.RemoveAll(h.join(blankFile))
}

// Retire keeps the world among the replaced ones, and returns its name there.
func (h Home) Retire() (name string, err error) {
	if name, err = h.setAside(); err != nil {
		return "", err
	}
	return name, errors.Join(h.forgetLevel(), os.RemoveAll(h.join(markFile)))
}
