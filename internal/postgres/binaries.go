package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
)

const (
	oldestMajor = 15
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

// provide finds or fetches the given major version.
func (s sources) provide(ctx context.Context, runAs account, major int, logger *slog.Logger) (binaries, error) {
	if found, ok := s.find(ctx, runAs, major); ok || ctx.Err() != nil {
		return found, ctx.Err()
	}
	if s.build == nil || major != anyMajor && major != s.build.major {
		return binaries{}, errors.New(installAdvice(major))
	}
	logger.Info("PostgreSQL is not installed; downloading it once", "from", s.build.url, "to", s.build.dir)
	if err := s.build.fetch(ctx); err != nil {
		return binaries{}, fmt.Errorf("%s; downloading it failed: %w", installAdvice(major), err)
	}
	fetched, err := inspect(ctx, runAs, s.build.bin())
	if err != nil {
		return binaries{}, fmt.Errorf("%s; the downloaded build does not run here: %w", installAdvice(major), err)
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

func installAdvice(major int) string {
	command, versioned := "apt install postgresql", "-"
	if runtime.GOOS == "darwin" {
		command, versioned = "brew install postgresql", "@"
	}
	if major == anyMajor {
		return fmt.Sprintf("PostgreSQL %d or newer is needed: install it (%s) or pass --database-url", oldestMajor, command)
	}
	return fmt.Sprintf("the data was written by PostgreSQL %d, and no other version can read it: install it (%s%s%[1]d)", major, command, versioned)
}
