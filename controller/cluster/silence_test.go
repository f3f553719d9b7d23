package cluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAControllerIsSilentOnlyAfterItWasWatchedForLongEnough(t *testing.T) {
	var (
		watch        silences
		now, renewed = time.Unix(1000, 0), time.Unix(1000, 0)
	)
	silentAfter := func(looks int, apart time.Duration) bool {
		var view View
		for range looks {
			now = now.Add(apart)
			view = View{takenAt: now, Controllers: []Controller{{ID: "other", leaseUntil: renewed}, {ID: "self", leaseUntil: renewed}}}
			watch.mark(&view, "self")
		}
		assert.False(t, view.Controllers[1].Silent)
		return view.Controllers[0].Silent
	}
	assert.False(t, silentAfter(34, watchInterval), "a short stall")
	assert.True(t, silentAfter(2, watchInterval))
	renewed = now
	assert.False(t, silentAfter(1, watchInterval), "it is back")
	assert.False(t, silentAfter(1, time.Minute), "the database stood still, or the watcher did")
}
