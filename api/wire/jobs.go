package wire

import "spawner/domain"

// JobRequest asks for a backup, move, restore or reset of a world.
type JobRequest struct {
	Kind    domain.JobKind `json:"kind" enum:"BACKUP,MOVE,RESTORE,RESET"`
	Host    domain.HostID  `json:"hostId,omitempty" doc:"Where the world is to be. Without it, where it is."`
	Replace bool           `json:"replace,omitempty" doc:"Set aside a world that this other host has already."`
	Stop    bool           `json:"stop,omitempty" doc:"Let a restore or a reset stop a running server."`

	Backup domain.BackupID `json:"backupId,omitempty" doc:"The backup to restore. Without it or a time, the latest."`
	At     domain.Time     `json:"at,omitzero" doc:"Restore the last backup that was made by this time."`
	Path   string          `json:"path,omitempty" doc:"Restore only this file or folder." example:"world/region/r.0.0.mca"`
}

// Job is a job of the log, with what is known of it besides.
type Job struct {
	Group domain.GroupID `json:"groupId"`
	domain.Job
	// Progress is set only when one job is read, and only while a host measures its step.
	Progress domain.JobProgress `json:"progress,omitzero"`
	Blocker  domain.Blocker     `json:"blocker,omitzero"`
}
