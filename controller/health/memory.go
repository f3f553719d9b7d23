package health

import (
	"slices"
	"time"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/datadir"
)

// told is a trouble of which webhooks know. It is saved, so that they learn of its end even after a restart.
type told struct {
	Trouble  domain.ControllerTrouble `json:"trouble"`
	Incident wire.Incident            `json:"incident"`
}

func (w *Watch) toldFile() datadir.JSONFile[[]told] {
	return datadir.JSONFile[[]told](w.config.Dir.Troubles())
}

// remember must not fail for a full disk, which is one of the troubles.
func (w *Watch) remember() {
	all := []told{}
	for _, s := range w.troubles {
		if s.incident != nil {
			all = append(all, told{s.ControllerTrouble, *s.incident})
		}
	}
	if err := w.toldFile().Save(all); err != nil {
		w.config.Logger.Debug("cannot save the controller's troubles", "error", err)
	}
}

func (w *Watch) recall() {
	all, err := w.toldFile().Read()
	if err != nil {
		w.config.Logger.Warn("cannot read the troubles of the last run", "error", err)
	}
	for _, t := range all {
		w.troubles = append(w.troubles, &spell{ControllerTrouble: t.Trouble, incident: &t.Incident, recalled: true})
	}
}

// endRecalled ends the troubles of the last run that no check has found again.
func (w *Watch) endRecalled(now time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.end(now, func(s *spell) bool { return s.recalled })
}

func (w *Watch) end(now time.Time, over func(*spell) bool) {
	changed := false
	w.troubles = slices.DeleteFunc(w.troubles, func(s *spell) bool {
		if over(s) && s.incident != nil {
			w.config.Logger.Info("a trouble is over", "trouble", s.Cause)
			w.resolve(s, now)
			changed = true
		}
		return over(s)
	})
	if changed {
		w.remember()
	}
}
