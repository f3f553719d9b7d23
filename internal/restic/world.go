package restic

import (
	"encoding/hex"
	"slices"
	"strings"

	"spawner/domain"
	"spawner/internal/plaintext"
)

// The tags of a world's snapshots.
const (
	draftTag     = "draft"
	tornTag      = "torn"
	minecraftTag = "minecraft="
)

// WorldLabel labels a snapshot of a world. A draft is a rough copy, which only shortens the save that follows it.
func WorldLabel(group domain.GroupID, host domain.HostID, minecraft string, draft bool) Label {
	label := Label{Name: string(group), Host: string(host)}
	if minecraft != "" {
		label.Tags = append(label.Tags, minecraftTag+minecraft)
	}
	if draft {
		label.Tags = append(label.Tags, draftTag)
	}
	return label
}

// BackupID is the beginning of the snapshot's ID, which restic takes too.
func (s Snapshot) BackupID() domain.BackupID { return domain.BackupID(hex.EncodeToString(s.ID[:8])) }

// IsDraft says that the snapshot is not fit to be restored.
func (s Snapshot) IsDraft() bool { return slices.Contains(s.Tags, draftTag) }

// IsTorn says that some files kept changing while they were saved, so a database among them may not open.
func (s Snapshot) IsTorn() bool { return slices.Contains(s.Tags, tornTag) }

// Host is the one that saved it.
func (s Snapshot) Host() domain.HostID { return domain.HostID(brief(s.Hostname)) }

// Minecraft is the version that last ran the world, if that is known.
func (s Snapshot) Minecraft() string {
	for _, tag := range s.Tags {
		if version, found := strings.CutPrefix(tag, minecraftTag); found {
			return brief(version)
		}
	}
	return ""
}

// brief makes what a host wrote safe to show.
func brief(text string) string { return plaintext.Head(plaintext.Clean(text), 64) }
