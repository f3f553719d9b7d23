package standin

import (
	"errors"
	"log"
	"os"
	"time"
)

// WorldFile is the whole of a stand-in's world: a line for each thing that its console has said.
const WorldFile = "world.txt"

// worldBuffer is the part of the world that a crash would lose. It answers in Minecraft's words.
type worldBuffer struct {
	log      *log.Logger
	saveTime time.Duration
	unsaved  []byte
	off      bool
}

func (m *worldBuffer) note(text string) { m.unsaved = append(m.unsaved, text+"\n"...) }

func (m *worldBuffer) setSaving(on bool) {
	switch {
	case on && m.off:
		m.log.Print("Automatic saving is now enabled")
	case on:
		m.log.Print("Saving is already turned on")
	case m.off:
		m.log.Print("Saving is already turned off")
	default:
		m.log.Print("Automatic saving is now disabled")
	}
	m.off = !on
}

func (m *worldBuffer) save() {
	m.log.Print("Saving the game (this may take a moment!)")
	time.Sleep(m.saveTime)
	if err := m.write(); err != nil {
		m.log.Print(err)
		m.log.Print("Unable to save the game (is there enough disk space?)")
		return
	}
	m.unsaved = nil
	m.log.Print("Saved the game")
}

func (m *worldBuffer) write() error {
	if len(m.unsaved) == 0 {
		return nil
	}
	file, err := os.OpenFile(WorldFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(m.unsaved)
	return errors.Join(err, file.Close())
}
