package domain

import (
	"fmt"
	"strconv"
)

// Millicores counts CPU in thousandths of a core, so that sums are exact.
type Millicores int64

func (m Millicores) String() string { return strconv.FormatFloat(float64(m)/1000, 'f', -1, 64) }

// Bytes is an amount of memory, or the size of a file.
type Bytes int64

// Units for memory.
const (
	KiB Bytes = 1 << (10 * (iota + 1))
	MiB
	GiB
)

// String writes the amount as a variant file would, in the largest exact unit.
func (b Bytes) String() string {
	unit, suffix := Bytes(1), ""
	switch {
	case b == 0:
	case b%GiB == 0:
		unit, suffix = GiB, "G"
	case b%MiB == 0:
		unit, suffix = MiB, "M"
	case b%KiB == 0:
		unit, suffix = KiB, "K"
	}
	return strconv.FormatInt(int64(b/unit), 10) + suffix
}

// Brief writes the size of a file for people, in the unit that suits it.
func (b Bytes) Brief() string {
	if b < 1000 {
		return fmt.Sprintf("%d B", b)
	}
	amount, units := float64(b)/1000, []string{"kB", "MB", "GB", "TB"}
	for amount >= 999.95 && len(units) > 1 { // from there it would round to 1000.0
		amount, units = amount/1000, units[1:]
	}
	return fmt.Sprintf("%.1f %s", amount, units[0])
}

// Resources is a reservation or an allowance, never a sample of live usage.
type Resources struct {
	CPU    Millicores `json:"cpuMillicores"`
	Memory Bytes      `json:"memoryBytes"`
}

func (r Resources) plus(other Resources) Resources {
	return Resources{r.CPU + other.CPU, r.Memory + other.Memory}
}

func (r Resources) covers(need Resources) bool { return r.CPU >= need.CPU && r.Memory >= need.Memory }
