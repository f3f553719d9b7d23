package client

import (
	"context"
	"net/http"
	"time"

	"spawner/api/wire"
	"spawner/domain"
)

// Backups lists a world's backups, oldest first.
func (c *Client) Backups(ctx context.Context, group domain.GroupID) (wire.BackupList, error) {
	return get[wire.BackupList](ctx, c, path("/worlds/%v/backups", group))
}

// StartJob begins a job on a world, and does not wait for it.
func (c *Client) StartJob(ctx context.Context, group domain.GroupID, asked wire.JobRequest) (wire.Job, error) {
	return call[wire.Job](ctx, c, http.MethodPost, path("/worlds/%v/jobs", group), asked)
}

// Jobs lists the latest jobs of each world, oldest first.
func (c *Client) Jobs(ctx context.Context) ([]wire.Job, error) {
	return get[[]wire.Job](ctx, c, path("/jobs"))
}

// CancelJob calls a job off.
func (c *Client) CancelJob(ctx context.Context, group domain.GroupID, id domain.JobID) error {
	return post(ctx, c, path("/worlds/%v/jobs/%v/cancel", group, id), nothing{})
}

// DrainHostAndWorlds drains a host, and moves its worlds to others.
func (c *Client) DrainHostAndWorlds(ctx context.Context, id domain.HostID) error {
	return post(ctx, c, path("/hosts/%v/drain", id)+"?moveWorlds=true", nothing{})
}

// AwaitJob shows each state of a job to watch, and returns the last, however it ended. It outlasts the loss of a controller.
func (c *Client) AwaitJob(ctx context.Context, job wire.Job, watch func(wire.Job)) (wire.Job, error) {
	for job.State == domain.JobStateRunning {
		watch(job)
		select {
		case <-ctx.Done():
			return job, ctx.Err()
		case <-time.After(pollInterval):
		}
		next, err := get[wire.Job](ctx, c.Patient(), path("/worlds/%v/jobs/%v", job.Group, job.ID))
		if err != nil {
			return job, err
		}
		job = next
	}
	return job, nil
}

// Patient returns a client that keeps trying for as long as a controller may take to come back.
func (c *Client) Patient() *Client {
	patient := *c
	patient.config.Patience = jobRetryLimit
	return &patient
}
