package templates

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"spawner/domain"
	"spawner/internal/yamlfile"
)

var (
	injected = []string{domain.EnvInstanceID, domain.EnvURL, domain.EnvPin, domain.EnvToken, domain.EnvPort, domain.EnvGroup, domain.EnvName}
	// Any other ${...} is the server's own business.
	referencePattern = regexp.MustCompile(`\$\{((?:SPAWNER_|secret\.)[\w.-]*)(\}?)`)
)

func readEnvironment(section *yamlfile.Value) map[string]string {
	environment := make(map[string]string)
	for name, value := range section.Map() {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			value.Fail(`cannot be passed to a process: a name cannot be empty, or hold "=" or NUL`)
		}
		text := value.Text()
		if err := checkReferences(text); err != nil {
			value.Fail("%v", err)
		}
		if !slices.Contains(injected, name) { // Spawner's own value wins
			environment[name] = text
		}
	}
	return environment
}

// checkReferences never quotes the text around a reference, which may be a password.
func checkReferences(text string) error {
	for _, match := range referencePattern.FindAllStringSubmatch(text, -1) {
		name, closed := match[1], match[2] != ""
		rest, isSecret := strings.CutPrefix(name, "secret.")
		switch secret := domain.SecretName(rest); {
		case isSecret && secret.Check() != nil:
			return fmt.Errorf("refers to a secret, but %w", secret.Check())
		case !isSecret && !slices.Contains(injected, name):
			return fmt.Errorf("refers to ${%.80s}, which is not one of %s", name, strings.Join(injected, ", "))
		case !closed:
			return fmt.Errorf(`lacks a "}" after ${%s`, name)
		}
	}
	return nil
}
