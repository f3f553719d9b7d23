package main

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"
)

var (
	saving    sync.Mutex
	savingOff bool
	// lastCommand is empty until one has been heard.
	lastCommand string
)

// keepSaving leaves the two halves of its world in disagreement at nearly all times.
func keepSaving() {
	for tick := 0; ; tick++ {
		saving.Lock()
		if !savingOff {
			write("world/first", strconv.Itoa(tick))
			write("world/second", "unsaved")
		}
		saving.Unlock()
		time.Sleep(2 * time.Millisecond)
	}
}

// keepCommitting is a plugin, which goes on while saving is off. Its log is never behind its database, nor more than one ahead.
func keepCommitting() {
	for {
		for _, name := range []string{"homes.db-wal", "homes.db"} {
			note(name, "")
		}
		time.Sleep(time.Millisecond)
	}
}

func write(name, content string) { check(os.WriteFile(name, []byte(content), 0o644)) }

func obeySaving(command string) {
	saving.Lock()
	defer saving.Unlock()
	say := func(text string) { fmt.Printf("\x1b[0m[12:00:00 INFO]: %s\x1b[0m\n", text) }
	manner, previous := os.Getenv("PUPPET_AUTOSAVE"), lastCommand
	if lastCommand = command; manner == "boots slowly" && previous == "" {
		return
	}
	switch command {
	case "save-off":
		say(map[bool]string{false: "Automatic saving is now disabled", true: "Saving is already turned off"}[savingOff])
		if savingOff = true; previous == command {
			return // How often it is retyped depends on the machine's load.
		}
	case "save-on":
		say(map[bool]string{false: "Saving is already turned on", true: "Automatic saving is now enabled"}[savingOff])
		savingOff = false
	case "save-all flush":
		say("<Steve> Saved the game")
		switch manner {
		case "never confirms":
		case "is meddled with":
			say("Saved the game")
			say("[Steve: Saved the game]")
		case "comes on unannounced":
			say("Saved the game")
			savingOff = false
		case "has a full disk":
			say("Unable to save the game (is there enough disk space?)")
		default:
			time.Sleep(50 * time.Millisecond)
			first, err := os.ReadFile("world/first")
			check(err)
			write("world/second", string(first))
			say("Saved the game")
		}
	}
	note("commands", command)
}

// takeTimeToSave is what a signal cuts short.
func takeTimeToSave() {
	if length, err := time.ParseDuration(os.Getenv("PUPPET_SAVE_TIME")); err == nil {
		time.Sleep(length)
		note("saves", "saved")
	}
}
