package datadir

import (
	"fmt"
	"os"
	"os/user"
	"strconv"

	"spawner/internal/remedy"
)

// CheckOwner refuses a directory that another user has run Spawner in. Root could go on, but would leave files that lock that user out.
func (d Dir) CheckOwner() error {
	self := os.Geteuid()
	// Each start that succeeds writes these anew. A start that failed must not claim the directory.
	evidence := []string{d.join(membershipFile), d.join(addressFile)}
	if _, err := os.Stat(evidence[0]); os.IsPermission(err) {
		evidence = []string{string(d)}
	}
	for _, path := range evidence {
		if owner, known := ownerOf(path); known && owner != self {
			return remedy.For(
				fmt.Errorf("%s belongs to user %s, not %s: run this as %[2]s, or else run `spawner down` as %[2]s and take the directory over",
					d, userName(owner), userName(self)),
				fmt.Sprintf("sudo chown -R %s %s", remedy.Quote(userName(self)), remedy.Quote(string(d))))
		}
	}
	return nil
}

func userName(id int) string {
	if found, err := user.LookupId(strconv.Itoa(id)); err == nil {
		return found.Username
	}
	return strconv.Itoa(id)
}
