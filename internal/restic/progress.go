package restic

import "sync"

// Progress hears how many bytes are done, one call at a time. The total can grow.
type Progress func(done, total int64)

type meter struct {
	tell Progress

	mu          sync.Mutex
	done, total int64
}

func (m *meter) add(done, total int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += done
	m.total = max(m.total+total, m.done)
	if m.tell != nil {
		m.tell(m.done, m.total)
	}
}
