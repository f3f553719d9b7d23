package prepared

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"

	"spawner/internal/layers"
)

const (
	// ArchiveFile is the name of a JVM's class-data archive.
	ArchiveFile = "spawner-classes.jsa"
	// classListFile lies in the directory of the one server that is asked which classes it loads.
	classListFile = ".spawner-classes"
	// classListLimit is several times what Paper writes.
	classListLimit = 32 << 20
)

func (r *Recipe) archives() bool { return r.command.classPath != "" && r.java.Build != "" }

// archiveKey leaves out all but the jars, so that the maps of one game share an archive.
func (r *Recipe) archiveKey() key {
	return keyOf("archive", r.only(isJar), append([]string{r.java.Build, r.command.classPath}, r.command.options...)...)
}

// PutArchive links the archive of the variant's classes to a path that the server cannot write, and reports whether it could.
func (r *Recipe) PutArchive(target string) bool {
	if !r.archives() {
		return false
	}
	archive := r.verified(r.archiveKey())
	return archive != nil && archive.put(ArchiveFile, target, true) == nil
}

// DropArchive has the next starts do without one, so that no fault of a JVM's can keep a variant from running.
func (r *Recipe) DropArchive() {
	k := r.archiveKey()
	if archive := r.cache.store.find(k); archive != nil {
		r.log.Info("dropping the class-data archive, since a server crashed soon after it started with it")
		r.cache.pause(k)
		r.cache.store.drop(archive)
	}
}

// UsingArchive returns a command that reads the archive at a path.
func UsingArchive(command []string, archive string) []string {
	return slices.Insert(slices.Clone(command), 1, "-XX:SharedArchiveFile="+archive)
}

// Lesson is a start from which the host learns which classes to archive. It must be ended with Finish or Abandon.
type Lesson struct {
	recipe *Recipe
	key    key
	// list is opened before the server runs, which can then put nothing else in its place.
	list *os.File
}

// BeginLesson returns nil unless the server that is about to start in dir is the one to learn from.
func (r *Recipe) BeginLesson(dir string) *Lesson {
	if !r.archives() {
		return nil
	}
	k := r.archiveKey()
	if _, mine := r.cache.claim(k); !mine {
		return nil
	}
	list, err := os.OpenFile(filepath.Join(dir, classListFile), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		r.cache.release(k, err)
		return nil
	}
	return &Lesson{r, k, list}
}

// Command returns one that lists the classes as they load.
func (*Lesson) Command(command []string) []string {
	return slices.Insert(slices.Clone(command), 1, "-XX:DumpLoadedClassList="+classListFile)
}

// Progress rises for as long as the server loads classes.
func (l *Lesson) Progress() int64 {
	info, err := l.list.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

// Abandon leaves the lesson to a later start. The next one is plain, in case the lesson is what ended this one.
func (l *Lesson) Abandon() {
	_ = l.list.Close() // It was only read.
	l.recipe.cache.release(l.key, errors.New("the server did not boot"))
}

// Finish has the archive made in the background, from the template's own jars.
func (l *Lesson) Finish() {
	r := l.recipe
	list, err := io.ReadAll(io.LimitReader(l.list, classListLimit))
	_ = l.list.Close() // It was only read.
	r.cache.work.Go(func() {
		r.carryOut(l.key, func(ctx context.Context, dir string) ([]string, error) {
			if err != nil {
				return nil, err
			}
			return []string{ArchiveFile}, r.archive(ctx, dir, string(list))
		})
	})
}

func (r *Recipe) archive(ctx context.Context, dir, list string) error {
	if list == "" {
		return errors.New("this JVM does not list its classes")
	}
	if err := r.layOut(ctx, dir, r.only(isJar), r.products(ctx)); err != nil {
		return err
	}
	whole, builtIn := cleanClassList(list, filesUnder(dir, ".")), cleanClassList(list, nil)
	err := r.dump(ctx, dir, whole)
	if err != nil && whole != builtIn { // A JVM skips a class of its own loaders that it cannot load, but gives up on one of another's.
		r.log.Info("archiving only the class path's classes", "error", err)
		err = r.dump(ctx, dir, builtIn)
	}
	return err
}

// dump runs none of the server's code. It also has the JVM prove that it can use the archive.
func (r *Recipe) dump(ctx context.Context, dir, list string) error {
	name := ".classes-" + string(layers.ChecksumOf([]byte(list)))
	if err := os.WriteFile(filepath.Join(dir, name), []byte(list), 0o644); err != nil {
		return err
	}
	for _, task := range [][]string{{"-Xshare:dump", "-XX:SharedClassListFile=" + name}, {"-Xshare:on", "-version"}} {
		command := UsingArchive(append(r.javaWith("-cp", r.command.classPath), task...), ArchiveFile)
		if _, err := r.run(ctx, Tool{Dir: dir, Background: true, Command: command}); err != nil {
			return err
		}
	}
	return nil
}
