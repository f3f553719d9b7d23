package doctor

import (
	"cmp"
	"context"
	"os"
	"slices"

	"spawner/agent"
	"spawner/domain"
)

func (m Machine) java(context.Context) []Finding {
	switch {
	case m.Agent == nil:
		return nil
	case m.Agent.Runtime == agent.Docker:
		return []Finding{OfJava.found(OK, "each server's image brings its own")}
	case m.Files == nil:
		return []Finding{OfJava.found(Skipped, "only --dir tells which Java the servers need")}
	}
	// The most demanding comes first, so that one installation mends them all.
	variants := slices.Clone(m.Files.Variants)
	slices.SortStableFunc(variants, func(a, b domain.Variant) int { return cmp.Compare(b.Java, a.Java) })
	finding := OfJava.found(OK, "no variant's command is java")
	for _, variant := range variants {
		if len(variant.Command) == 0 || variant.Command[0] != "java" {
			continue
		}
		if _, err := agent.FindProgram(variant, searchVariables(variant)); err != nil {
			return []Finding{javaFailure(variant, err)}
		}
		finding = OfJava.found(OK, "each variant finds a Java")
	}
	return []Finding{finding}
}

// searchVariables are those by which a variant's server finds Java. It inherits what it does not set.
func searchVariables(variant domain.Variant) (environment []string) {
	for _, name := range []string{"PATH", "JAVA_HOME"} {
		value, own := variant.Environment[name]
		if !own {
			value = os.Getenv(name)
		}
		environment = append(environment, name+"="+value)
	}
	return environment
}

func javaFailure(variant domain.Variant, err error) Finding {
	finding := OfJava.found(Failure, "variant %s cannot start: %v", variant.ID, err)
	if variant.Java == 0 {
		return finding.mendedBy("sudo apt install default-jre-headless")
	}
	return finding.mendedBy("sudo apt install openjdk-%d-jre-headless  # or set JAVA_HOME to one from adoptium.net", variant.Java)
}
