package agent

import (
	"fmt"
	"path/filepath"
	"sync"

	"spawner/agent/world"
	"spawner/domain"
)

// originsDir has a directory for each network.
const originsDir = "origins"

// firstStart remembers the mark of the first start that the host obeyed. If the current log lacks that mark, it has
// replaced another log, and cannot know on which hosts that one put its worlds.
type firstStart struct {
	home world.Home // which holds only the mark

	mu    sync.Mutex
	saved bool
}

func newFirstStart(dir string, network domain.NetworkID) *firstStart {
	return &firstStart{home: world.Home(filepath.Join(dir, originsDir, string(network)))}
}

// note keeps a mark if it is the first.
func (o *firstStart) note(mark domain.LogMark) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.saved {
		return nil
	}
	first, err := o.home.Mark()
	if err == nil && first == (domain.LogMark{}) {
		err = o.home.SetMark(mark)
	}
	o.saved = err == nil
	return err
}

// checkFreshWorld refuses to create a world for a group that names no host, if an earlier log may have left that
// world on another host.
func (in *instance) checkFreshWorld() error {
	remedy := fmt.Sprintf("give %s a `host`: the one that has its world, or %s for a fresh one", in.record.Group, in.agent.host)
	first, err := in.agent.firstStart.home.Mark()
	if err != nil {
		return fmt.Errorf("cannot tell which event log this host served first (%w): %s", err, remedy)
	}
	foreign, err := in.isForeign(first)
	if foreign {
		return fmt.Errorf("this host has served another event log, which may have left the world on another host: %s; "+
			"once every world is accounted for, delete %s",
			remedy, in.agent.firstStart.home)
	}
	return err
}
