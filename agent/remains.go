package agent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"spawner/agent/world"
	"spawner/domain"
	"spawner/internal/bus"
)

// reportPatterns match what Minecraft and the JVM write as they crash.
var reportPatterns = [bus.ReportsLimit]string{"crash-reports/*", "hs_err_pid*.log"}

// stopping matches what servers and proxies print as they begin to shut down.
var stopping = regexp.MustCompile(`(?m)\]: (Stopping (the )?server|Shutting down the proxy\.\.\.)\r?$`)

// serverDir is where the server runs.
func (in *instance) serverDir() string {
	if in.record.Persistent {
		return world.Home(filepath.Join(in.agent.worlds.dir(), string(in.record.Group))).Data()
	}
	return in.agent.dir.DataDir(in.id)
}

type reportFile struct {
	path    string
	written time.Time
}

// newReports returns the newest crash report of each kind that was written after a time. A server owns its directory,
// so only plain files count.
func newReports(root *os.Root, after time.Time) (found []reportFile) {
	for _, pattern := range reportPatterns {
		newest := reportFile{written: after}
		paths, _ := fs.Glob(root.FS(), pattern) // the patterns are well formed
		for _, path := range paths {
			if info, err := root.Lstat(path); err == nil && info.Mode().IsRegular() && info.ModTime().After(newest.written) {
				newest = reportFile{path, info.ModTime()}
			}
		}
		if newest.path != "" {
			found = append(found, newest)
		}
	}
	return found
}

// noteOldReports keeps the reports of a world's earlier runs, or of a template, from passing for this server's.
func (in *instance) noteOldReports() {
	root, err := os.OpenRoot(in.serverDir())
	if err != nil {
		return
	}
	defer root.Close()
	for _, old := range newReports(root, time.Time{}) {
		if old.written.After(in.record.ReportsAfter) {
			in.record.ReportsAfter = old.written
		}
	}
}

func (in *instance) readReports() (reports []bus.CrashReport) {
	if in.record.Token.Length == 0 { // without its record, its secrets could not be masked
		return nil
	}
	root, err := os.OpenRoot(in.serverDir())
	if err != nil {
		return nil
	}
	defer root.Close()
	for _, found := range newReports(root, in.record.ReportsAfter) {
		text, err := readHead(root, found.path)
		if err != nil {
			text = "It cannot be read: " + err.Error()
		}
		reports = append(reports, bus.CrashReport{Path: found.path, Text: in.record.mask().scrub(text)})
	}
	return reports
}

// readHead ends with a whole line, since a secret that is cut in two would not be masked.
func readHead(root *os.Root, path string) (string, error) {
	file, err := root.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, bus.ReportSizeLimit))
	text := string(head)
	if len(text) == bus.ReportSizeLimit {
		text = text[:strings.LastIndexByte(text, '\n')+1]
	}
	return text, err
}

// judgeExit looks for a report too, since Minecraft exits with status 0 after many a crash.
func (in *instance) judgeExit(status Status) {
	in.record.Clean = status.Clean && len(in.readReports()) == 0
	in.record.Orderly = in.record.Clean && (status.Code == 0 || stopping.Match(status.Output))
}

// handInRemains sends what tells why the server ended, unless that has been done, and reports whether it must be tried again.
func (in *instance) handInRemains(ctx context.Context, failure domain.Failure) (again bool) {
	if in.handedIn {
		return false
	}
	remains := bus.Remains{Instance: in.id, Failure: failure, Orderly: in.record.Orderly, Reports: in.readReports()}
	exited := in.record.Failure.Reason.IsCrash()
	if len(remains.Reports) == 0 && !exited && failure == failure.WithoutOutput() {
		return false // it never ran, or it stopped when it was told to
	}
	err := in.agent.link.SendRemains(ctx, remains)
	if in.handedIn = err == nil; err != nil && ctx.Err() == nil {
		in.log.Warn("cannot hand in the server's crash report and last output", "error", err)
	}
	return err != nil
}

// handInLastRemains is the last chance, before the files of a server that has been stopped are removed.
func (in *instance) handInLastRemains(ctx context.Context) {
	failure := in.record.Failure
	if order, _ := errors.AsType[endOrder](context.Cause(in.kept)); order.Diagnose && failure.Reason == "" {
		if status, err := inspect(ctx, in.agent.runtime, in.id); err == nil && in.record.Token.Length > 0 {
			failure = haltFailure(status, in.record.mask())
		}
	}
	in.handInRemains(ctx, cmp.Or(failure, domain.Failure{Reason: domain.ServerExited, Detail: "the server crashed as it stopped"}))
}
