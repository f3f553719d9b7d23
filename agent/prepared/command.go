package prepared

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"spawner/domain"
	"spawner/internal/layers"
)

// command is what can be read from a variant about how it runs Java.
type command struct {
	java string
	// options are those that a tool needs too.
	options []string
	// jar is the server's own among the template's files, if there is one.
	jar string
	// classPath is empty if the classes cannot be archived.
	classPath string
	// scripted says that something else starts the JVM, and may do anything to the files first.
	scripted bool
}

var (
	optionVariables = []string{"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"}

	// neededOption matches those that an archive must agree with, and those by which a JVM reaches the internet.
	neededOption = regexp.MustCompile(`^(-Xmx|-XX:Max(HeapSize|RAM)|-XX:ObjectAlignmentInBytes=|--enable-(preview|native-access)|` +
		`--add-(modules|opens|exports|reads)=|-D(https?\.(proxy(Host|Port)|nonProxyHosts)|java\.net\.\w+)=|` +
		`-XX:[+-](Use\w+GC|ZGenerational|UseCompressed\w+|UseCompactObjectHeaders|CompactStrings|Unlock\w+VMOptions)$)`)
	// ownWayOption matches those that see to the archive themselves, that change classes as they load, or that hide others.
	ownWayOption = regexp.MustCompile(`^(@|-Xshare|-XX:[+-]?(Shared|AOT|Archive|AutoCreateShared|DumpLoaded|Flags=|VMOptionsFile)|` +
		`-(javaagent|agentlib|agentpath|Xbootclasspath)|-Djava\.system\.class\.loader|` +
		`--(patch-module|upgrade-module|limit-modules|module)|-[mp]$)`)
	// twoWordOption matches those whose value may be the next word.
	twoWordOption = regexp.MustCompile(`^--(add-(modules|opens|exports|reads)|enable-native-access)$`)
)

// readCommand finds nothing to prepare if the variant leaves its start to an image.
func readCommand(variant domain.Variant, files layers.Manifest) command {
	if len(variant.Command) == 0 {
		return command{}
	}
	var options []string
	for _, name := range optionVariables {
		options = append(options, strings.Fields(variant.Environment[name])...)
	}
	c := command{java: "java", scripted: path.Base(variant.Command[0]) != "java"}
	if c.scripted {
		c.jar = likelyJar(files)
	} else {
		var given []string
		c.java = variant.Command[0]
		given, c.jar, c.classPath = readArguments(variant.Command[1:])
		options = append(options, given...)
	}
	among := func(name string) string { return path.Clean(strings.TrimPrefix(name, variant.DataDirectory+"/")) }
	foreign := func(name string) bool {
		name = among(name)
		return !isJar(name) || !slices.ContainsFunc(files, func(file layers.Entry) bool { return file.Path == name && !file.Directory })
	}
	if c.jar = among(c.jar); foreign(c.jar) {
		c.jar = ""
	}
	if slices.ContainsFunc(options, ownWayOption.MatchString) || slices.ContainsFunc(strings.Split(c.classPath, ":"), foreign) {
		c.classPath = ""
	}
	c.options = slices.DeleteFunc(options, func(option string) bool {
		return !neededOption.MatchString(option) || strings.Contains(option, "${")
	})
	return c
}

// readArguments reads up to the jar or the main class, after which all is the server's.
func readArguments(words []string) (options []string, jar, classPath string) {
	for ; len(words) > 1; words = words[1:] {
		switch word, next := words[0], words[1]; {
		case word == "-jar":
			return options, next, next
		case word == "-cp", word == "-classpath", word == "--class-path":
			classPath, words = next, words[1:]
		case twoWordOption.MatchString(word):
			options, words = append(options, word+"="+next), words[1:]
		case strings.HasPrefix(word, "-"), strings.HasPrefix(word, "@"):
			options = append(options, word)
		default:
			return options, "", classPath
		}
	}
	return options, "", classPath
}

// likelyJar is the largest one beside a script. A wrong guess wastes only its room in the cache.
func likelyJar(files layers.Manifest) string {
	var largest layers.Entry
	for _, file := range files {
		if isJar(file.Path) && path.Dir(file.Path) == "." && file.Size > largest.Size {
			largest = file
		}
	}
	return largest.Path
}
