package e2e

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

// ledgerVariable turns the test binary into a server that writes numbered saves, and names the file in which it tells of them.
const ledgerVariable = "E2E_LEDGER"

const (
	levelFile = "world/level.dat"
	// bulkDir holds regions of which the server rewrites one in a hundred as it stops.
	bulkDir      = "world/DIM1/region"
	regionCount  = 8
	saveInterval = 20 * time.Millisecond
)

// What a ledger's line says, before its number.
const (
	entryStarted = "started" // from that save
	entrySaved   = "saved"   // which acknowledges it
	entryPID     = "pid"
	entryTorn    = "torn"  // the regions are not those of that save
	entryTwice   = "twice" // another server of the world runs
)

type entry struct {
	what   string
	number int
}

// ledger lies outside every host's disk.
type ledger string

// numberedWorld is a network of one persistent server that keeps a ledger.
func numberedWorld(t testing.TB) (files, ledger) {
	self, err := os.Executable()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "ledger")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	return files{
		"templates/survival/variant.yml": fmt.Sprintf("id: survival\ndocker: {image: 'numbering:1', memory: 128M, cpu: 0.5}\n"+
			"command: [%q]\nenvironment: {%s: %q}\n", self, ledgerVariable, path),
		"groups/survival.yml": "id: survival\ntype: persistent\nhost: home\nvariants: [{id: survival}]\ndaily_backup: false\n" +
			"timeouts: {health: 1h, player_stale: 1h}\n",
	}, ledger(path)
}

func (l ledger) add(what string, number int) {
	file, err := os.OpenFile(string(l), os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		_, err = fmt.Fprintln(file, what, number)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		panic(err)
	}
}

func (l ledger) read(t require.TestingT) (entries []entry) {
	text, err := os.ReadFile(string(l))
	require.NoError(t, err)
	for line := range strings.Lines(string(text)) {
		if what, digits, _ := strings.Cut(line, " "); strings.HasSuffix(digits, "\n") {
			number, _ := strconv.Atoi(strings.TrimSpace(digits))
			entries = append(entries, entry{what, number})
		}
	}
	return entries
}

// serve is the whole life of the server.
func (l ledger) serve() error {
	if alone, err := flock.New(string(l) + ".lock").TryLock(); err != nil || !alone {
		l.add(entryTwice, 0)
		return err
	}
	last, err := readSave()
	if err != nil {
		l.add(entryTorn, last)
		return err
	}
	l.add(entryPID, os.Getpid())
	l.add(entryStarted, last)
	save := func() bool {
		err := writeSave(last + 1)
		if err == nil {
			last++
			l.add(entrySaved, last)
		}
		return err == nil
	}
	go reportReady()
	console := make(chan string)
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			console <- lines.Text()
		}
	}()
	for off, ticks := false, time.Tick(saveInterval); ; {
		select {
		case <-ticks:
			_ = !off && save()
		case line := <-console:
			switch {
			case line == "stop":
				save()
				return rewriteSomeBulk()
			case line == "save-off" && off:
				fmt.Println("Saving is already turned off")
			case line == "save-off":
				off = true
				fmt.Println("Automatic saving is now disabled")
			case line == "save-on":
				off = false
			case line == "save-all flush" && save():
				fmt.Println("Saved the game")
			case line == "save-all flush":
				fmt.Println("Unable to save the game (is there enough disk space?)")
			}
		}
	}
}

func reportReady() {
	bridge, err := client.New(client.Config{URL: os.Getenv(domain.EnvURL), Token: os.Getenv(domain.EnvToken), Patience: patience})
	if err == nil {
		err = bridge.Report(context.Background(), domain.InstanceID(os.Getenv(domain.EnvInstanceID)), wire.GameEvent{Type: wire.ServerReady})
	}
	fmt.Println("reported ready:", err)
}

func regionOf(save int) (name string, content []byte) {
	content = make([]byte, 32<<10)
	_, _ = rand.NewChaCha8([32]byte{byte(save), byte(save >> 8), byte(save >> 16)}).Read(content) // It never fails.
	return fmt.Sprintf("world/region/r.%d.0.mca", save%regionCount), content
}

// writeSave overwrites one region in place, as Minecraft does, and then replaces the file that has the save's number.
func writeSave(number int) error {
	err := errors.Join(os.MkdirAll("world/region", 0o755), os.WriteFile(levelFile+"_new", []byte(strconv.Itoa(number)), 0o644))
	if err != nil {
		return err
	}
	if err := overwrite(regionOf(number)); err != nil {
		return err
	}
	return os.Rename(levelFile+"_new", levelFile)
}

func overwrite(name string, content []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// readSave checks every region but the one that a kill may have left a save ahead.
func readSave() (number int, _ error) {
	text, err := os.ReadFile(levelFile)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if number, err = strconv.Atoi(string(text)); err != nil {
		return 0, err
	}
	for save := number; save > max(0, number-regionCount+1); save-- {
		name, want := regionOf(save)
		if found, _ := os.ReadFile(name); !bytes.Equal(found, want) {
			return number, fmt.Errorf("%s is not that of save %d", name, save)
		}
	}
	return number, nil
}

func rewriteSomeBulk() error {
	regions, _ := os.ReadDir(bulkDir) // Only the benchmark has any.
	for n := 0; n < len(regions); n += 100 {
		if err := overwrite(filepath.Join(bulkDir, regions[n].Name()), bulkRegion()); err != nil {
			return err
		}
	}
	return nil
}

// bulkRegion does not compress, as Minecraft's hardly do.
func bulkRegion() []byte {
	var seed [32]byte
	copy(seed[:], strconv.FormatUint(rand.Uint64(), 36))
	content := make([]byte, 4<<20)
	_, _ = rand.NewChaCha8(seed).Read(content) // It never fails.
	return content
}
