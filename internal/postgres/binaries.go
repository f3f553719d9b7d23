package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"spawner/migrations"
)

const (
	oldestMajor = migrations.OldestPostgreSQL
	anyMajor    = 0
)

// packagedPlaces are where packages put PostgreSQL without adding it to PATH.
var packagedPlaces = []string{
	"/usr/lib/postgresql/*/bin",                          // Debian, Ubuntu
	"/usr/pgsql-*/bin",                                   // RHEL, Fedora
	"/usr/libexec/postgresql*",                           // Alpine
	"/opt/homebrew/opt/postgresql*/bin",                  // Homebrew
	"/usr/local/opt/postgresql*/bin",                     // Homebrew on Intel
	"/Applications/Postgres.app/Contents/Versions/*/bin", // Postgres.app
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// binaries is a directory that holds postgres and initdb.
type binaries struct {
	bin   string
	major int
}

func (i binaries) path(program string) string { return filepath.Join(i.bin, program) }

// sources says where PostgreSQL may be found or fetched.
type sources struct {
	places []string
	build  *build // nil where none is published
}

func systemSources() sources {
	from := sources{places: filepath.SplitList(os.Getenv("PATH")), build: pinnedBuild()}
	for _, pattern := range packagedPlaces {
		matches, _ := filepath.Glob(pattern)
		from.places = append(from.places, matches...)
	}
	if from.build != nil {
		from.places = append(from.places, from.build.bin())
	}
	return from
}

// Installed reports whether [Start] could make a new server without a download.
func Installed(ctx context.Context) bool {
	runAs, err := accountFor("")
	if err != nil {
		return false
	}
	_, found := systemSources().find(ctx, runAs, anyMajor)
	return found
}

// Examine says which PostgreSQL [Start] would run in dir, and changes nothing. The version is zero if it would download one.
func Examine(ctx context.Context, dir string) (major int, bin string, _ error) {
	data := (&directory{path: dir}).data()
	wanted, err := dataMajor(data)
	if err != nil {
		return 0, "", err
	}
	runAs, err := accountFor(data)
	if err != nil {
		return 0, "", err
	}
	found, err := systemSources().choose(ctx, runAs, wanted)
	return found.major, found.bin, err
}

// InstallCommand installs a PostgreSQL that will do on this machine.
func InstallCommand(ctx context.Context) string { return thisSystem(ctx).installCommand(anyMajor) }

// choose returns the zero installation if the published build has to be fetched.
func (s sources) choose(ctx context.Context, runAs account, major int) (binaries, error) {
	if found, ok := s.find(ctx, runAs, major); ok || ctx.Err() != nil {
		return found, ctx.Err()
	}
	if s.build == nil || major != anyMajor && major != s.build.major {
		return binaries{}, thisSystem(ctx).lacking(major, nil)
	}
	return binaries{}, nil
}

// provide finds or fetches the given major version.
func (s sources) provide(ctx context.Context, runAs account, major int, logger *slog.Logger) (binaries, error) {
	if found, err := s.choose(ctx, runAs, major); found != (binaries{}) || err != nil {
		return found, err
	}
	logger.Info("PostgreSQL is not installed; downloading it once", "from", s.build.url, "to", s.build.dir)
	if err := s.build.fetch(ctx); err != nil {
		return binaries{}, thisSystem(ctx).lacking(major, fmt.Errorf("downloading it failed: %w", err))
	}
	fetched, err := inspect(ctx, runAs, s.build.bin())
	if err != nil {
		return binaries{}, thisSystem(ctx).lacking(major, fmt.Errorf("the downloaded build does not run here: %w", err))
	}
	return fetched, nil
}

// find returns the first installation of a major version, or the newest for anyMajor.
func (s sources) find(ctx context.Context, runAs account, major int) (best binaries, found bool) {
	for _, place := range s.places {
		candidate, err := inspect(ctx, runAs, place)
		switch {
		case err != nil || candidate.major < oldestMajor:
		case candidate.major == major:
			return candidate, true
		case major == anyMajor && candidate.major > best.major:
			best, found = candidate, true
		}
	}
	return best, found
}

// inspect asks for the version as the account, which may be unable to reach
// programs in root's home.
func inspect(ctx context.Context, runAs account, place string) (binaries, error) {
	if !filepath.IsAbs(place) {
		return binaries{}, fmt.Errorf("%q depends on the working directory", place)
	}
	server, err := filepath.EvalSymlinks(filepath.Join(place, "postgres"))
	if err != nil {
		return binaries{}, err
	}
	found := binaries{bin: filepath.Dir(server)}
	if _, err := os.Stat(found.path("initdb")); err != nil {
		return binaries{}, err
	}
	output, err := runAs.command(ctx, server, "--version").CombinedOutput()
	if err != nil {
		return binaries{}, fmt.Errorf("%w: %.200q", err, output)
	}
	match := versionPattern.FindSubmatch(output)
	if match == nil {
		return binaries{}, fmt.Errorf("%s gives its version as %.200q", server, output)
	}
	found.major, err = strconv.Atoi(string(match[1]))
	return found, err
}
