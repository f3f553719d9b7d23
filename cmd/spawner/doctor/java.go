package doctor

import (
	"context"
	"os/exec"
	"regexp"
	"strconv"

	"spawner/agent"
	"spawner/domain"
)

// javaOfImage reads the version from eclipse-temurin:25-jre, and from a tag such as java21.
var javaOfImage = regexp.MustCompile(`(?:temurin:|:java)(\d{1,3})`)

func (m Machine) java(context.Context) []Finding {
	switch {
	case m.Agent == nil:
		return nil
	case m.Agent.Runtime == agent.Docker:
		return []Finding{OfJava.found(OK, "each server's image brings its own")}
	}
	user, needed := m.newestJavaUser()
	_, missing := exec.LookPath("java")
	install := "sudo apt install default-jre-headless"
	if needed > 0 {
		install = "sudo apt install openjdk-" + strconv.Itoa(needed) + "-jre-headless  # or put one from adoptium.net first on PATH"
	}
	switch found := agent.JavaOnPath(); {
	case missing != nil && m.Files == nil:
		return []Finding{OfJava.found(Skipped, "there is no java on PATH, and only --dir tells whether a server needs it")}
	case user == "" && found == 0:
		return []Finding{OfJava.found(OK, "no variant's command is java")}
	case missing != nil:
		return []Finding{OfJava.found(Failure, "variant %s runs java, and there is none on PATH", user).mendedBy("%s", install)}
	case found == 0:
		return []Finding{OfJava.found(Skipped, "the java on PATH does not say its version")}
	case found < needed:
		return []Finding{OfJava.found(Failure, "variant %s is for Java %d, and the one on PATH is %d", user, needed, found).
			mendedBy("%s", install)}
	default:
		return []Finding{OfJava.found(OK, "Java %d is on PATH", found)}
	}
}

// newestJavaUser picks among the variants that run the agent's java. The version is zero if its image does not tell.
func (m Machine) newestJavaUser() (user domain.VariantID, needed int) {
	if m.Files == nil {
		return "", 0
	}
	for _, variant := range m.Files.Variants {
		if len(variant.Command) == 0 || variant.Command[0] != "java" || variant.Environment["PATH"] != "" {
			continue
		}
		version := 0
		if match := javaOfImage.FindStringSubmatch(variant.Image); match != nil {
			version, _ = strconv.Atoi(match[1])
		}
		if user == "" || version > needed {
			user, needed = variant.ID, version
		}
	}
	return user, needed
}
