package wire

import "spawner/domain"

// PeerBackupsPath is where controllers reach each other's places for backups.
const PeerBackupsPath = "/internal/backup-places"

// PlaceID names a place for backups. Controllers that share a directory or a bucket give it the same ID.
type PlaceID string

// BackupPlace is a disk, a directory or a bucket that holds backups.
type BackupPlace struct {
	ID PlaceID `json:"placeId"`
	// Location is the installation's folder there, as restic spells it.
	Location string `json:"location"`
	// Controller is the one that reaches it. It is empty for a bucket.
	Controller string `json:"controller,omitempty"`
	// Chosen says that an operator named it. Machine and Host are set if it is on a controller's own disk, which they share.
	Chosen  bool          `json:"chosen"`
	Machine string        `json:"machine,omitempty"`
	Host    domain.HostID `json:"hostId,omitempty"`
	// Spare is the room above its headroom. A bucket has no known limit.
	Spare *domain.Bytes `json:"spareBytes,omitempty"`
	// Problem says why it cannot be used just now.
	Problem string `json:"problem,omitempty"`
}

func (p BackupPlace) String() string {
	if p.Controller == "" {
		return p.Location
	}
	return p.Location + " on controller " + p.Controller
}

// BackupRequest is how an agent asks for a world's repository.
type BackupRequest struct {
	// Backup is the one to read. Without it, the host wants to save a world of that Size.
	Backup  domain.BackupID `json:"backupId,omitempty"`
	Size    domain.Bytes    `json:"sizeBytes,omitempty"`
	Machine string          `json:"machine,omitempty"`
}

// BackupAccess opens one world's repository, and no other.
type BackupAccess struct {
	Place PlaceID `json:"placeId"`
	Key   []byte  `json:"key"`
	// Now is the controller's time, by which backups are dated.
	Now domain.Time `json:"now"`
}

// Backup is a world at one time.
type Backup struct {
	ID   domain.BackupID `json:"backupId"`
	Time domain.Time     `json:"time"`
	// Size is that of the world's files, and Stored what the repository grew by.
	Size      domain.Bytes  `json:"sizeBytes"`
	Stored    domain.Bytes  `json:"storedBytes"`
	Minecraft string        `json:"minecraft,omitempty"`
	Host      domain.HostID `json:"hostId"`
	Place     string        `json:"place"`
	// OnOwnHost says that it would be lost together with the host that has the world now.
	OnOwnHost bool `json:"onOwnHost"`
	// Verified says that it has been read back whole, and Damaged that a part of it is lost.
	Verified bool `json:"verified"`
	Damaged  bool `json:"damaged"`
	// Torn says that files kept changing while they were saved, so a database among them may not open.
	Torn bool `json:"torn,omitempty"`
}

// BackupList is a world's backups, oldest first.
type BackupList struct {
	Backups []Backup `json:"backups"`
	// Unreachable names the places that are away, and hold a newer backup than any that is listed.
	Unreachable []string `json:"unreachablePlaces"`
	// RecoveryKeyUnseen says that no operator has asked for the recovery key yet.
	RecoveryKeyUnseen bool `json:"recoveryKeyUnseen"`
}

// WorldTrace is what the places for backups show of a world that the database does not know.
type WorldTrace struct {
	// Repository says where backups of a world of that name are, and is empty if there are none.
	Repository string `json:"repository,omitempty"`
	// Problem tells another controller that a place could not be searched.
	Problem string `json:"problem,omitempty"`
}

// Recovery is all that it takes to open an installation's backups without it.
type Recovery struct {
	Key    string        `json:"recoveryKey"`
	Places []BackupPlace `json:"places"`
}
