package groups

import (
	"encoding/json"
	"math"
	"slices"

	"spawner/domain"
	"spawner/internal/yamlfile"
	"spawner/templates"
)

// ReadRequest reads a group that has no file from JSON with a file's keys, and a few more. The ID may be left out.
// Variants come without their checksums. Its error is a [yamlfile.Problems].
func ReadRequest(body []byte) (domain.Change[domain.GroupSpec], error) {
	var problems yamlfile.Problems
	root := yamlfile.FromJSON(body, &problems)
	fields := root.Fields(slices.Concat(fileKeys, []string{"name", "runs", "edition"})...)
	spec := readSettings(fields)
	spec.Name = fields["name"].Text()

	switch variants := fields["variants"]; {
	case fields["runs"].Given():
		spec.Recipe = readRecipe(fields["runs"])
		refuseGiven("cannot stand beside runs", variants)
	case variants.Given():
		spec.Variants = readVariants(variants, func(domain.VariantID, *yamlfile.Value) domain.Checksum { return "" })
	default:
		variants.Fail("is required, or else runs")
	}

	var free struct{ Properties domain.Properties } // unlike a file's, they may be any JSON
	if json.Unmarshal(body, &free) != nil {
		fields["properties"].Fail("must be a JSON object")
	}
	spec.Properties = free.Properties

	edition := domain.Position(fields["edition"].Int(0, 0, math.MaxInt))
	reportProblems(root, spec)
	return domain.Change[domain.GroupSpec]{Basis: edition, Spec: spec}, problems.Err()
}

func readRecipe(section *yamlfile.Value) domain.Recipe {
	fields := section.Fields("blueprint", "image", "memory", "cpu", "initial_heap")
	heap := yamlfile.Parse(fields["initial_heap"], 0, templates.ParseMemory)
	return domain.Recipe{
		Blueprint:   domain.BlueprintID(fields["blueprint"].Text()),
		Image:       fields["image"].Text(),
		InitialHeap: heap,
		Resources: domain.Resources{
			CPU:    yamlfile.Parse(fields["cpu"], domain.DefaultRecipeCPU, templates.ParseCPU),
			Memory: yamlfile.Parse(fields["memory"], max(domain.DefaultRecipeMemory, heap), templates.ParseMemory),
		},
	}
}
