package agent

import (
	"fmt"
	"os"
	"regexp"
	"slices"

	"spawner/domain"
)

var utf8Locale = regexp.MustCompile(`(?i)\.utf-?8`)

// checkSecrets fails if a secret is missing. The server would otherwise use the text of the reference as its password.
func checkSecrets(variant domain.Variant, given map[domain.SecretName]string) error {
	for _, name := range variant.Secrets() {
		if given[name] == "" {
			return fmt.Errorf("variant %s refers to a secret that is not set: run `spawner secret set %s`", variant.ID, name)
		}
	}
	return nil
}

// serverEnvironment lays the variant's variables over those inherited from the
// agent, and Spawner's own over both. An empty one of Spawner's is left unset.
func serverEnvironment(variant map[string]string, inherited []string, filled references) []string {
	values := map[string]string{}
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			values[name] = value
		}
	}
	if !utf8Locale.MatchString(values["LANG"]) { // or Java could open no file with an accent in its name
		values["LANG"] = "C.UTF-8"
	}
	expander := filled.replacer()
	for name, value := range variant {
		values[name] = expander.Replace(value)
	}
	for name, value := range filled.own {
		if values[name] = value; value == "" {
			delete(values, name)
		}
	}

	environment := make([]string, 0, len(values))
	for name, value := range values {
		environment = append(environment, name+"="+value)
	}
	slices.Sort(environment)
	return environment
}
