package prepared

import (
	"regexp"
	"slices"
	"strings"
)

// lineLimit is the longest that a JVM reads.
const lineLimit = 4096

var (
	// classLine has a name, and after Java 17 an ID. A class of a server's own loader also has the IDs of its supertypes, and its jar.
	classLine = regexp.MustCompile(`^([\w$][\w$/-]*)(?: id: (\d{1,9})(?:( super: \d+(?: interfaces:(?: \d+)+)?) source: (.+))?)?$`)
	// linkLine names what the JVM can link ahead of time, by its own rules.
	linkLine = regexp.MustCompile(`^@(lambda-proxy|lambda-form-invoker|cp) [ -~]+$`)
)

// cleanClassList rewrites what a server wrote, which may be anything, so that it names only the JDK's classes, the class
// path's, and those in the given jars. The worst that is left to a server is a poor choice among those.
func cleanClassList(list string, jars []string) string {
	var clean strings.Builder
	ids, foreign, sources := map[string]bool{}, map[string]bool{}, map[string]string{}
	for line := range strings.Lines(list) {
		line, whole := strings.CutSuffix(line, "\n")
		if !whole || len(line) >= lineLimit {
			continue
		}
		if linkLine.MatchString(line) {
			clean.WriteString(line + "\n")
			continue
		}
		match := classLine.FindStringSubmatch(line)
		if match == nil || ids[match[2]] {
			continue
		}
		name, id, supertypes, source := match[1], match[2], match[3], match[4]
		if source != "" {
			jar, seen := sources[source]
			if !seen {
				jar = jarAt(source, jars)
				sources[source] = jar
			}
			unknown := func(word string) bool { return !strings.HasSuffix(word, ":") && !ids[word] }
			if jar == "" || foreign[name] || slices.ContainsFunc(strings.Fields(supertypes), unknown) {
				continue
			}
			foreign[name], line = true, name+" id: "+id+supertypes+" source: "+jar
		}
		ids[id] = id != ""
		clean.WriteString(line + "\n")
	}
	return clean.String()
}

// jarAt returns the jar that a server had at an absolute path, or "".
func jarAt(source string, jars []string) (longest string) {
	for _, jar := range jars {
		if len(jar) > len(longest) && isJar(jar) && strings.HasSuffix(source, "/"+jar) && !strings.ContainsAny(jar, " \t%") {
			longest = jar
		}
	}
	return longest
}
