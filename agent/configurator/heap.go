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

	sizePattern   = regexp.MustCompile(`^(\d+(?:\.\d+)?)([kmgt%]?)$`)
	optionPattern = regexp.MustCompile(`(-Xm[sx]|-XX:(?:Max|Initial)(?:HeapSize|RAMPercentage)=)([\d.]+[kKmMgGtT]?)`)
	units         = map[string]float64{"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}
)

// heapFitter lowers whatever asks for more than the heap that a limit allows.
type heapFitter struct {
	limit, heap domain.Bytes
	// sized says that some JVM option sets the heap's maximum.
	sized   bool
	lowered []string
}

// fitHeap edits the variant's environment in place, and gives it a command of its own.
func fitHeap(variant *domain.Variant) (lowered []string) {
	f := heapFitter{limit: variant.Resources.Memory, heap: Heap(variant.Resources.Memory)}
	environment := variant.Environment
	for _, name := range sizeVariables {
		if value := environment[name]; f.exceeds(value) {
			environment[name] = f.size()
			f.note(name+"="+value, f.size())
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
	case variant.Command != nil:
		if variant.Configurator != "" && !f.sized {
			environment[toolOptions] = strings.TrimSpace("-Xmx" + f.size() + " " + environment[toolOptions])
		}
	case given || variant.Configurator == "" && !strings.Contains(variant.Image, "itzg/"):
	case environment["MAX_MEMORY"] != "":
		environment["MEMORY"] = environment["MAX_MEMORY"]
	case f.sized:
		environment["MEMORY"] = "" // the images then add no size of their own
	default:
		environment["MEMORY"] = f.size()
	}
	return f.lowered
}

func (f *heapFitter) size() string { return fmt.Sprintf("%dM", f.heap/domain.MiB) }

// exceeds reports whether a size is above the heap. It is false for text that is not a size, which the server itself
// will refuse.
func (f *heapFitter) exceeds(size string) bool {
	match := sizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(size)))
	if match == nil {
		return false
	}
	number, _ := strconv.ParseFloat(match[1], 64) // too many digits are infinity
	if match[2] == "%" {
		return number/100*float64(f.limit) > float64(f.heap)
	}
	return number*units[match[2]] > float64(f.heap)
}

func (f *heapFitter) fitOptions(text string) string {
	return optionPattern.ReplaceAllStringFunc(text, func(option string) string {
		match := optionPattern.FindStringSubmatch(option)
		flag, asked, allowed := match[1], match[2], f.size()
		f.sized = f.sized || flag == "-Xmx" || strings.HasPrefix(flag, "-XX:Max")
		if strings.HasSuffix(flag, "Percentage=") {
			asked, allowed = asked+"%", fmt.Sprintf("%d.0", 100*f.heap/f.limit)
		}
		if !f.exceeds(asked) {
			return option
		}
		f.note(option, allowed)
		return flag + allowed
	})
}

func (f *heapFitter) note(setting, allowed string) {
	message := fmt.Sprintf("%s is lowered to %s, since Java needs room beside its heap within %s", setting, allowed, f.limit)
	f.lowered = append(f.lowered, message)
}
