package domain

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// DefaultJavaVersion is the Java of a jar of the operator's own, unless it needs a newer one.
const DefaultJavaVersion = "21"

// javaNeed is the oldest Java that runs some software from a version on.
type javaNeed struct {
	since string
	java  int
}

// The newest come first.
var (
	minecraftNeeds = []javaNeed{{"26.1", 25}, {"1.20.5", 21}, {"1.18", 17}, {"1.17", 16}, {"", 8}}
	velocityNeeds  = []javaNeed{{"4.0", 25}, {"3.5", 21}, {"3.3", 17}, {"", 11}}
)

var (
	versionNumbers = regexp.MustCompile(`^\d+(\.\d+)+`)
	imageJava      = regexp.MustCompile(`(?:itzg/[\w-]+:(?:[\w.]+-)?java|eclipse-temurin:)(\d+)`)
)

// CompareVersions goes by the numbers that versions begin with. One that has none comes first.
func CompareVersions(a, b string) int { return slices.Compare(numbersOf(a), numbersOf(b)) }

func numbersOf(version string) (numbers []int) {
	for _, digits := range strings.FieldsFunc(versionNumbers.FindString(version), func(r rune) bool { return r == '.' }) {
		number, _ := strconv.Atoi(digits) // too many digits give the largest
		numbers = append(numbers, number)
	}
	return numbers
}

// ownVersion is the game's for a server, and the proxy's own for a proxy, which speaks every version.
func (w Software) ownVersion() string {
	if w.isProxy() {
		return w.Version
	}
	return w.GameVersion
}

func (w Software) String() string { return strings.TrimSpace(w.Name + " " + w.ownVersion()) }

func (w Software) leastJava() int {
	needs := minecraftNeeds
	if w.is("velocity") {
		needs = velocityNeeds
	}
	return needs[slices.IndexFunc(needs, func(need javaNeed) bool { return CompareVersions(w.ownVersion(), need.since) >= 0 })].java
}

// WithJava fills in the Java that the version needs, unless the software names one or the default does.
func (w Software) WithJava() Software {
	java := w.leastJava()
	switch usual, _ := strconv.Atoi(DefaultJavaVersion); {
	case w.JavaVersion != "", !w.FromMaker && java <= usual:
		return w
	case w.ownVersion() == "": // the newest
		java = velocityNeeds[0].java
	case java == 16: // which has no image
		java = 17
	}
	w.JavaVersion = strconv.Itoa(java)
	return w
}

// JavaOfImage reads the version of Java from the tag of a well-known image. It is empty for any other.
func JavaOfImage(image string) string {
	if match := imageJava.FindStringSubmatch(image); match != nil {
		return match[1]
	}
	return ""
}

// CheckJava refuses a version of Java that is too old for the software. Empty stands for one that is not known.
func (w Software) CheckJava(version string) error {
	if java, err := strconv.Atoi(version); err == nil && java < w.leastJava() && w.ownVersion() != "" {
		return fmt.Errorf("%.130s needs Java %d or later, not %d", w, w.leastJava(), java)
	}
	return nil
}
