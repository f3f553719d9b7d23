package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"

	"spawner/agent/mcping"
	"spawner/agent/prepared"
	"spawner/domain"
)

const (
	lessonInterval = 500 * time.Millisecond
	// A server has loaded its classes once it has loaded no more for a while: a short one if it answers pings.
	answeredCalm, silentCalm = 2 * time.Second, time.Minute
	// answeredLimit ends the lesson of a server that is busy from the start.
	answeredLimit = 20 * time.Second
	// archiveSuspect is for how long after a launch a crash may be the archive's fault.
	archiveSuspect = time.Minute
)

// recipeOf is for a variant that has been adjusted.
func (a *Agent) recipeOf(ctx context.Context, variant domain.Variant, env LaunchEnv) (*prepared.Recipe, error) {
	findsJava := maps.Clone(variant.Environment)
	maps.DeleteFunc(findsJava, func(name, _ string) bool { return name != "PATH" && name != "JAVA_HOME" })
	environment := serverEnvironment(findsJava, env.Inherited, references{})
	return a.prepared.Recipe(ctx, variant, prepared.Java{
		Build: cmp.Or(env.Image, javaBuild(variant, environment)), ReadOnly: env.OtherUser,
		Run: func(ctx context.Context, tool prepared.Tool) ([]byte, error) {
			as := variant
			as.Command = tool.Command
			return a.runtime.RunTool(ctx, Tool{
				Variant: as, Dir: tool.Dir, Environment: environment, Online: tool.Online, Background: tool.Background,
			})
		},
	})
}

// javaBuild tells apart the JVMs of this machine, and one before and after an update. It is empty if the command is no JVM.
func javaBuild(variant domain.Variant, environment []string) string {
	if len(variant.Command) == 0 {
		return ""
	}
	program, err := FindProgram(variant, environment)
	if err != nil || !filepath.IsAbs(program) {
		return ""
	}
	modules := filepath.Join(homeOf(program), "lib", "modules")
	info, err := os.Stat(modules)
	if err != nil {
		return ""
	}
	return fmt.Sprint(modules, info.Size(), info.ModTime().UnixNano())
}

// commitPrepared launches with the archive of the variant's classes, or else so that the host learns what to archive.
func (in *instance) commitPrepared(launch Launch, recipe *prepared.Recipe, env LaunchEnv) error {
	if archive := filepath.Join(in.agent.dir.InstanceDir(in.id), prepared.ArchiveFile); recipe.PutArchive(archive) {
		launched := time.Now()
		in.onEnd = func() {
			if !in.record.Clean && time.Since(launched) < archiveSuspect {
				recipe.DropArchive()
			}
		}
		launch.Archive = archive
		launch.Variant.Command = prepared.UsingArchive(launch.Variant.Command, cmp.Or(env.ArchivePath, archive))
		return in.commit(launch)
	}
	lesson := recipe.BeginLesson(launch.Dir)
	if lesson == nil {
		return in.commit(launch)
	}
	launch.Variant.Command = lesson.Command(launch.Variant.Command)
	if err := in.commit(launch); err != nil {
		lesson.Abandon()
		return err
	}
	running, end := context.WithCancel(in.wanted)
	in.onEnd = end
	endpoint, header := in.record.endpoint(), in.record.ProxyHeader
	in.agent.tasks.Go(func() { attend(running, lesson, endpoint, header) })
	return nil
}

// attend finishes a lesson once the server has booted. One that ends sooner has not loaded all that it would have.
func attend(running context.Context, lesson *prepared.Lesson, endpoint string, header mcping.ProxyHeader) {
	var answered time.Time
	progress, changed := int64(0), time.Now()
	booted := func() bool {
		if answered.IsZero() {
			return time.Since(changed) > silentCalm
		}
		return time.Since(changed) > answeredCalm || time.Since(answered) > answeredLimit
	}
	for ticks := time.Tick(lessonInterval); running.Err() == nil && !booted(); {
		select {
		case <-running.Done():
		case <-ticks:
		}
		if now := lesson.Progress(); now != progress {
			progress, changed = now, time.Now()
		}
		if answered.IsZero() && progress > 0 {
			if _, err := mcping.PingWith(running, endpoint, header); err == nil {
				answered = time.Now()
			}
		}
	}
	if running.Err() != nil && answered.IsZero() {
		lesson.Abandon()
	} else {
		lesson.Finish()
	}
}
