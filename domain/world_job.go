package domain

// WorldJobID names a backup or restore under way. The caller chooses it, so that a repeated request starts no second job.
type WorldJobID string

// WorldJobPhase is how far a job has come.
type WorldJobPhase string

// The phases of a backup, of a restore, and of both.
const (
	JobSaving  WorldJobPhase = "SAVING" // the server writes out what it has in memory
	JobCopying WorldJobPhase = "COPYING"
	JobPacking WorldJobPhase = "PACKING"

	JobReceiving WorldJobPhase = "RECEIVING"
	JobVerifying WorldJobPhase = "VERIFYING"

	JobWaiting WorldJobPhase = "WAITING" // for its turn at the world
	JobReady   WorldJobPhase = "READY"   // to be downloaded, or swapped in
	JobDone    WorldJobPhase = "DONE"
	JobFailed  WorldJobPhase = "FAILED"
)

// WorldJobIdleLimit is how long a host keeps a job that nobody asks about.
const WorldJobIdleLimit = 2 * Minute

// WorldJob is a host's account of a backup or restore.
type WorldJob struct {
	WorldHandled
	Phase WorldJobPhase `json:"phase"`
	// Done and Total measure the phase.
	Done  Bytes `json:"doneBytes"`
	Total Bytes `json:"totalBytes"`
	// Instance is the server that has the world now, if any.
	Instance InstanceID `json:"instanceId,omitempty"`
	// Skipped lists the first of the paths that an archive cannot hold.
	Skipped []string `json:"skipped,omitempty"`
	// Unsteady lists files whose copies may be torn. Only an older agent goes on with such a job.
	Unsteady []string `json:"unsteady,omitempty"`
	Problem  string   `json:"problem,omitempty"`
}

// WorldJobSpec describes a backup or restore.
type WorldJobSpec struct {
	// Act is [WorldBackedUp], [WorldExported] or [WorldRestored].
	Act   WorldAct `json:"act"`
	Group GroupID  `json:"groupId"`
	// Replaced backs up a world that a restore kept, and not the one in use.
	Replaced string `json:"replaced,omitempty"`
	// Level is the path of the level to export.
	Level string `json:"level,omitempty"`

	// Size is that of the archive to restore.
	Size Bytes `json:"sizeBytes,omitempty"`
	// Unsealed accepts an archive that Spawner did not make.
	Unsealed bool `json:"unsealed,omitempty"`
	// From accepts an archive of that other group's world.
	From GroupID `json:"fromGroupId,omitempty"`
	// Await has a restore wait for a running server to end, and not be refused.
	Await bool `json:"await,omitempty"`
}
