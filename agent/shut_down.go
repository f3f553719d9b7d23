package agent

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"spawner/domain"
)

const (
	// shutDownFile lists the servers that [StopAll] stopped, so that the next agent can tell that they did not vanish.
	shutDownFile = "shut-down"
	// earlierShutDowns is how many servers of earlier calls stay listed, in case no controller has heard of them since.
	earlierShutDowns = 256
	// shutDownNews is how long an agent repeats the list.
	shutDownNews = time.Hour
)

func (s Site) shutDown() (ids []domain.InstanceID) {
	text, _ := os.ReadFile(filepath.Join(s.Dir, shutDownFile)) // without it, they are taken for lost
	for id := range strings.FieldsSeq(string(text)) {
		ids = append(ids, domain.InstanceID(id))
	}
	return ids
}

func (s Site) noteShutDown(stopped []domain.InstanceID) error {
	earlier := s.shutDown()
	var lines strings.Builder
	for _, id := range slices.Concat(stopped, earlier[:min(len(earlier), earlierShutDowns)]) {
		lines.WriteString(string(id) + "\n")
	}
	return os.WriteFile(filepath.Join(s.Dir, shutDownFile), []byte(lines.String()), 0o600)
}

func (a *Agent) shutDownNews() []domain.InstanceID {
	if time.Since(a.started.UTC()) > shutDownNews {
		return nil
	}
	return a.shutDown
}
