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

// origin remembers the mark of the first start that the host obeyed. A log that lacks
// it has taken over from another, and cannot know where that one put its worlds.
type origin struct {
	home world.Home // which holds only the mark

	mu    sync.Mutex
	saved bool
}

func newOrigin(dir string, network domain.NetworkID) *origin {
	return &origin{home: world.Home(filepath.Join(dir, originsDir, string(network)))}
}

// note keeps a mark if it is the first.
func (o *origin) note(mark domain.LogMark) error {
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

// checkFreshWorld refuses to begin a world where chance has placed it, if an earlier log may have left one elsewhere.
func (in *instance) checkFreshWorld() error {
	remedy := fmt.Sprintf("give %s a `host`: the one that has its world, or %s for a fresh one", in.record.Group, in.agent.host)
	first, err := in.agent.origin.home.Mark()
	if err != nil {
		return fmt.Errorf("cannot tell which event log this host served first (%w): %s", err, remedy)
	}
	foreign, err := in.isForeign(first)
	if foreign {
		return fmt.Errorf("this host has served another event log, which may have left the world on another host: %s; once every world is accounted for, delete %s",
			remedy, in.agent.origin.home)
	}
	return err
}
