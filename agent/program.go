package agent

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"spawner/domain"
)

// FindProgram returns what a variant's command runs as a process. It refuses a Java that is known to be too old.
func FindProgram(variant domain.Variant, environment []string) (string, error) {
	program, err := findProgram(variant.Command[0], environment)
	if err != nil || variant.Java == 0 {
		return program, err
	}
	if found := javaVersionsIn([]string{homeOf(program)}); len(found) > 0 && found[0] < variant.Java {
		return "", fmt.Errorf("it needs Java %d, and %s is Java %d: install Java %[1]d, and start the agent with JAVA_HOME set to it",
			variant.Java, program, found[0])
	}
	return program, nil
}

// findProgram searches the server's PATH, which a variant can change. Java is first sought in JAVA_HOME.
func findProgram(name string, environment []string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	var dirs []string
	for _, variable := range environment {
		if path, isPath := strings.CutPrefix(variable, "PATH="); isPath {
			dirs = append(dirs, filepath.SplitList(path)...)
		} else if home, isHome := strings.CutPrefix(variable, "JAVA_HOME="); isHome && home != "" && name == "java" {
			dirs = slices.Insert(dirs, 0, filepath.Join(home, "bin"))
		}
	}
	for _, dir := range dirs {
		if program, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(program) {
			return program, nil
		}
	}
	if name == "java" {
		return "", errors.New("this host has no Java: install one, and put it on the agent's PATH or name it in JAVA_HOME")
	}
	return "", fmt.Errorf("%s is not on the server's PATH; write ./%[1]s for a file of the template", name)
}
