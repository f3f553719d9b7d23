package backups

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/internal/restic"
)

var newYear = time.Date(2027, 1, 1, 4, 0, 0, 0, time.UTC)

func snapshotAt(at time.Time, minecraft string, draft bool) restic.Snapshot {
	return restic.Snapshot{Time: at, Tags: restic.WorldLabel("survival", "alpha", minecraft, draft).Tags}
}

func (k Keep) thinned(snapshots []restic.Snapshot, now time.Time) []restic.Snapshot {
	surplus := k.surplus(snapshots, now)
	return slices.DeleteFunc(snapshots, func(s restic.Snapshot) bool {
		return slices.ContainsFunc(surplus, func(other restic.Snapshot) bool { return other.Time.Equal(s.Time) })
	})
}

func dates(snapshots []restic.Snapshot) (all []string) {
	for _, s := range snapshots {
		all = append(all, s.Time.Format("06-01-02T15"))
	}
	return all
}

func TestBackupsThinOutAsTheyAge(t *testing.T) {
	var kept []restic.Snapshot
	keep, end := Keep{Days: 4, Weeks: 3, Months: 3}, newYear.AddDate(0, 4, 19)
	for now := newYear; now.Before(end); now = now.Add(12 * time.Hour) {
		minecraft := "1.21.8"
		if now.Before(newYear.AddDate(0, 0, 10)) {
			minecraft = "1.21.4"
		}
		kept = keep.thinned(append(kept, snapshotAt(now, minecraft, false)), now)
	}
	assert.Equal(t, []string{
		"27-01-10T16",                // the last of its version
		"27-03-31T16", "27-04-30T16", // months
		"27-05-09T16", "27-05-16T16", "27-05-17T16", // weeks and days
		"27-05-18T04", "27-05-18T16", "27-05-19T04", "27-05-19T16",
	}, dates(kept))

	later := end.AddDate(10, 0, 0)
	assert.Len(t, keep.thinned(slices.Clone(kept), later), 8, "a world that is no longer backed up keeps its days, weeks and months")
	assert.Equal(t, []string{"27-01-10T16", "27-05-19T16"}, dates(Keep{}.thinned(kept, later)))
}

func TestADraftStaysUntilThereIsABackupAfterIt(t *testing.T) {
	draft, backup := snapshotAt(newYear, "", true), snapshotAt(newYear.Add(time.Minute), "", false)
	assert.Empty(t, DefaultKeep.surplus([]restic.Snapshot{draft}, newYear.AddDate(1, 0, 0)))
	assert.Equal(t, []restic.Snapshot{draft}, DefaultKeep.surplus([]restic.Snapshot{draft, backup}, backup.Time))
}

func TestOptionsAreReadOrRefusedWithTheirCause(t *testing.T) {
	keep, err := ParseKeep("weekly=0, daily = 30")
	require.NoError(t, err)
	assert.Equal(t, Keep{Days: 30, Months: 12}, keep)
	for _, text := range []string{"", "7", "daily=-1", "hourly=2", "daily=many"} {
		_, err := ParseKeep(text)
		assert.ErrorContains(t, err, "such as daily=14,weekly=8,monthly=12", text)
	}

	set := func(string) string { return "set" }
	target, err := ParseTarget("s3:s3.example.com/bucket//mc/", set)
	require.NoError(t, err)
	assert.Equal(t, []string{"s3:https://s3.example.com/bucket/mc", "bucket", "mc/"},
		[]string{target.bucket.location, target.bucket.name, target.bucket.prefix})
	for text, cause := range map[string]string{
		"sftp:me@example.com:/backups":          "must be a directory, or a bucket",
		"https://s3.example.com/bucket":         "must be a directory, or a bucket",
		"s3://bucket/folder":                    "must name the service and the bucket",
		"s3:https://id:secret@example.com/mine": "with no credentials",
		"s3:https://s3.example.com":             "must name a bucket",
	} {
		_, err := ParseTarget(text, set)
		assert.ErrorContains(t, err, cause, text)
	}
	_, err = ParseTarget("s3:s3.example.com/bucket", func(string) string { return "" })
	assert.ErrorContains(t, err, "AWS_ACCESS_KEY_ID")
}
