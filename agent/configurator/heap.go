package configurator

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"spawner/domain"
)

// Heap is the largest Java heap that leaves the rest of the JVM room within a memory limit.
func Heap(limit domain.Bytes) domain.Bytes {
	headroom := min(max(limit/4, 256*domain.MiB), 2*domain.GiB, limit/2)
	return (limit - headroom) / domain.MiB * domain.MiB
}

const toolOptions = "JAVA_TOOL_OPTIONS"

var (
	// The itzg images read sizeVariables. They or the JVM read optionVariables.
	sizeVariables   = []string{"MEMORY", "INIT_MEMORY", "MAX_MEMORY"}
	optionVariables = []string{"JVM_OPTS", "JVM_XX_OPTS", "JAVA_OPTS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", toolOptions}

	// People write sizePattern, and Java or the images read readableSize.
	sizePattern   = regexp.MustCompile(`(?i)^\s*(\d+(?:\.\d+)?) ?(?:([kmgt])i?b?|(%))?\s*$`)
	readableSize  = regexp.MustCompile(`(?i)^(\d+[kmgt]?|[\d.]+%)$`)
	optionPattern = regexp.MustCompile(`(-Xm[sx]|-XX:(?:Max|Initial)(?:HeapSize|RAMPercentage)=)([\d.]+(?i:[kmgt]i?b?)?)`)
	units         = map[string]float64{"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}
)

// heapFitter lowers whatever asks for more than the heap that a limit allows, and respells what Java could not read.
type heapFitter struct {
	limit, heap domain.Bytes
	// sized says that some JVM option sets the heap's maximum as a size, and share is what one asks for as a percentage.
	sized     bool
	share     domain.Bytes
	overruled []string
}

// fitHeap edits the variant's environment in place, and gives it a command of its own.
func fitHeap(variant *domain.Variant) (overruled []string) {
	f := heapFitter{limit: variant.Resources.Memory, heap: Heap(variant.Resources.Memory)}
	environment := variant.Environment
	runsJava := variant.Configurator != "" || strings.Contains(variant.Image, "itzg/")
	for _, name := range sizeVariables {
		if value, set := environment[name]; set && (runsJava || f.bytesOf(value) > float64(f.heap) && readableSize.MatchString(value)) {
			environment[name] = f.fitSize(name+"=", value)
		}
	}
	for _, name := range optionVariables {
		if value, set := environment[name]; set {
			environment[name] = f.fitOptions(value)
		}
	}
	variant.Command = slices.Clone(variant.Command)
	for n, argument := range variant.Command {
		variant.Command[n] = f.fitOptions(argument)
	}

	// Left alone, the images take a fixed size whatever the limit, and a JVM a quarter of what it sees.
	_, given := environment["MEMORY"]
	switch {
	case variant.Command != nil && f.sized:
	case variant.Command != nil && f.share != 0: // outside a container, it would be a share of the whole machine
		addOption(environment, toolOptions, "-Xmx"+megabytes(f.share))
	case variant.Command != nil:
		if variant.Configurator != "" {
			addOption(environment, toolOptions, "-Xmx"+megabytes(f.heap))
		}
	case given || !runsJava:
	case environment["MAX_MEMORY"] != "":
		environment["MEMORY"] = environment["MAX_MEMORY"]
	case f.sized || f.share != 0:
		environment["MEMORY"] = "" // the images then add no size of their own
	default:
		environment["MEMORY"] = megabytes(f.heap)
	}
	return f.overruled
}

func megabytes(size domain.Bytes) string { return fmt.Sprintf("%dM", size/domain.MiB) }

// bytesOf is zero for what is no size, which the server itself will refuse.
func (f *heapFitter) bytesOf(size string) float64 {
	match := sizePattern.FindStringSubmatch(size)
	if match == nil {
		return 0
	}
	number, _ := strconv.ParseFloat(match[1], 64) // too many digits are infinity
	if match[3] == "%" {
		return number / 100 * float64(f.limit)
	}
	return number * units[strings.ToLower(match[2])]
}

func (f *heapFitter) fitSize(setting, size string) string {
	switch asked := f.bytesOf(size); {
	case asked > float64(f.heap):
		return f.lower(setting+size, megabytes(f.heap))
	case asked == 0, asked >= float64(domain.MiB) && readableSize.MatchString(size):
		return size
	case asked < float64(domain.MiB):
		return f.overrule(setting+size, "is taken as", megabytes(f.heap), "Java would read it as less than 1M")
	default:
		return f.overrule(setting+size, "is written as", megabytes(domain.Bytes(asked)), "Java cannot read it")
	}
}

func (f *heapFitter) fitOptions(text string) string {
	return optionPattern.ReplaceAllStringFunc(text, func(option string) string {
		match := optionPattern.FindStringSubmatch(option)
		flag, asked := match[1], match[2]
		if !strings.HasSuffix(flag, "Percentage=") {
			f.sized = f.sized || flag == "-Xmx" || flag == "-XX:MaxHeapSize="
			return flag + f.fitSize(flag, asked)
		}
		share := f.bytesOf(asked + "%")
		if flag == "-XX:MaxRAMPercentage=" {
			f.share = domain.Bytes(min(share, float64(f.heap)))
		}
		if share > float64(f.heap) {
			return flag + f.lower(option, fmt.Sprintf("%d.0", 100*f.heap/f.limit))
		}
		return option
	})
}

func (f *heapFitter) lower(setting, allowed string) string {
	return f.overrule(setting, "is lowered to", allowed, "Java needs room beside its heap within "+f.limit.String())
}

func (f *heapFitter) overrule(setting, verb, value, reason string) string {
	f.overruled = append(f.overruled, fmt.Sprintf("%s %s %s, since %s", setting, verb, value, reason))
	return value
}
