package templates

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"spawner/domain"
)

const (
	memoryLimit = 16 << 10 * domain.GiB
	// The kernel cannot enforce a smaller share of a core.
	leastCores = 0.01
	mostCores  = 1024
)

var (
	imageNamePattern     = regexp.MustCompile(`^[A-Za-z0-9\[][\w.:/\[\]-]{0,511}$`)
	digestPattern        = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)
	tagPattern           = regexp.MustCompile(`:\w[\w.-]{0,127}$`)
	memoryPattern        = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?(?:([kmgt])i?)?b?$`)
	dataDirectoryPattern = regexp.MustCompile(`^(/[\w-]+)+$`)

	memoryUnits = map[string]domain.Bytes{"": 1, "k": domain.KiB, "m": domain.MiB, "g": domain.GiB, "t": 1024 * domain.GiB}
)

// parseImage insists on a pinned image, so that one revision is the same on every host.
func parseImage(image string) (string, error) {
	name, digest, hasDigest := strings.Cut(image, "@")
	switch {
	case !imageNamePattern.MatchString(name) || strings.Contains(name, "://"):
		return "", fmt.Errorf("must name an image, such as itzg/minecraft-server:2025.12.1-java21, not %.80q", image)
	case hasDigest && !digestPattern.MatchString(digest):
		return "", fmt.Errorf(`must have "sha256:" and 64 lowercase hex digits after "@", not %.80q`, digest)
	case !hasDigest && (!tagPattern.MatchString(name) || strings.HasSuffix(name, ":latest")):
		return "", fmt.Errorf("must be pinned by a digest or by a tag other than latest, and %.80q is not", image)
	}
	return image, nil
}

// ParseMemory reads an amount such as 2G. Its error completes a sentence that begins with the setting's name.
func ParseMemory(text string) (domain.Bytes, error) {
	match := memoryPattern.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		return 0, fmt.Errorf("must be a number with the unit K, M or G, such as 2G or 1536M, not %.80q", text)
	}
	number, _ := strconv.ParseFloat(match[1], 64) // too many digits are infinity
	unit := memoryUnits[match[2]]
	amount := number * float64(unit)
	switch {
	case amount < 1 || amount > float64(memoryLimit):
		return 0, fmt.Errorf("must be more than 0 and at most %s, not %.80s", memoryLimit, text)
	case unit == 1 && amount < float64(domain.MiB):
		return 0, fmt.Errorf("is only %.80s bytes; add a unit, as in %.80[1]sM or %.80[1]sG", match[1])
	case number != math.Trunc(number): // 1.3G is no whole number of pages
		return domain.Bytes(math.Ceil(amount/float64(domain.MiB))) * domain.MiB, nil
	}
	return domain.Bytes(amount), nil
}

// ParseCPU reads a number of cores. Its error is worded as that of [ParseMemory].
func ParseCPU(text string) (domain.Millicores, error) {
	if cores, err := strconv.ParseFloat(text, 64); err == nil && cores >= leastCores && cores <= mostCores {
		return domain.Millicores(math.Round(cores * 1000)), nil
	}
	return 0, fmt.Errorf("must be a number of cores from %v to %v, such as 2 or 0.5, not %.80q", leastCores, mostCores, text)
}

func parseDataDirectory(text string) (string, error) {
	if !dataDirectoryPattern.MatchString(text) {
		return "", fmt.Errorf(`must be an absolute path of letters, digits, "_" and "-" with no slash at its end, not %.80q`, text)
	}
	return text, nil
}
