package v0

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"spawner/domain"
)

// BlueprintInput says what to run. A request may leave any field out, and a reply has them all.
type BlueprintInput struct {
	Name          *string              `json:"name,omitempty"`
	Software      *string              `json:"server_software,omitempty" example:"paper"`
	Build         *string              `json:"software_version,omitempty" doc:"Only stored."`
	GameVersion   *string              `json:"minecraft_version,omitempty"`
	JarURL        *string              `json:"server_url,omitempty" doc:"Empty if a template holds server.jar."`
	Configurator  *domain.Configurator `json:"configurator,omitempty" doc:"Such as paper_velocity. Empty goes by the software."`
	Runtime       Runtime              `json:"runtime_config,omitzero"`
	WorkflowSteps []string             `json:"workflow_steps,omitzero" doc:"Only stored."`
}

// Runtime says how a jar is run.
type Runtime struct {
	Type string             `json:"type,omitempty" enum:"java"`
	With *domain.Properties `json:"with,omitempty" doc:"Java's version, and the lists options and args. Other keys are only stored."`
}

const runtimeJava = "java"

// Blueprint is what several groups can run.
type Blueprint struct {
	ID domain.BlueprintID `json:"blueprint_id"`
	BlueprintInput
	Times
}

// Blueprints is a list of blueprints.
type Blueprints struct {
	Count      int         `json:"count"`
	Blueprints []Blueprint `json:"blueprints"`
}

// BlueprintDeleted is the reply to a blueprint's deletion.
type BlueprintDeleted struct {
	ID   domain.BlueprintID `json:"blueprint_id"`
	Name string             `json:"name"`
	Note
}

// FindBlueprint takes an ID.
func FindBlueprint(s *domain.State, id domain.BlueprintID) (*domain.Blueprint, error) {
	if b := s.Blueprint(id); b != nil {
		return b, nil
	}
	return nil, cmp.Or(Require("blueprint_id", id), notFound("no blueprint has the ID %.80q", id))
}

// BlueprintOf describes a blueprint.
func BlueprintOf(b *domain.Blueprint) Blueprint {
	return Blueprint{b.ID, blueprintInputOf(b.BlueprintSpec), timesOf(b.Edited)}
}

func blueprintInputOf(b domain.BlueprintSpec) BlueprintInput {
	return BlueprintInput{
		Name: &b.Name, Software: &b.Software.Name, Build: &b.Build, GameVersion: &b.Software.GameVersion, JarURL: &b.Software.JarURL,
		Configurator: &b.Configurator, Runtime: Runtime{runtimeJava, new(runtimeOf(b))}, WorkflowSteps: neverNil(b.WorkflowSteps),
	}
}

// ListBlueprints lists them all, oldest first.
func ListBlueprints(s *domain.State) Blueprints {
	blueprints := []Blueprint{}
	for b := range s.Blueprints() {
		blueprints = append(blueprints, BlueprintOf(b))
	}
	slices.SortStableFunc(blueprints, func(a, b Blueprint) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	return Blueprints{len(blueprints), blueprints}
}

// Create returns the command that makes the blueprint.
func (in BlueprintInput) Create(ids IDs) (domain.Define, error) {
	return in.Change(&domain.Blueprint{BlueprintSpec: domain.BlueprintSpec{ID: domain.BlueprintID(ids.derive("blueprint"))}}, Replace)
}

// Change returns the command that lays the request over a blueprint.
func (in BlueprintInput) Change(b *domain.Blueprint, write Write) (domain.Define, error) {
	spec := b.BlueprintSpec
	if write == Replace {
		spec = domain.BlueprintSpec{ID: b.ID, Name: b.Name}
	}
	set(&spec.Name, in.Name)
	set(&spec.Software.Name, in.Software)
	set(&spec.Build, in.Build)
	set(&spec.Software.GameVersion, in.GameVersion)
	set(&spec.Software.JarURL, in.JarURL)
	if spec.Software.JarSHA256 = ""; spec.Software.JarURL == b.Software.JarURL { // a checksum belongs to its URL
		spec.Software.JarSHA256 = b.Software.JarSHA256
	}
	set(&spec.Configurator, in.Configurator)
	setList(&spec.WorkflowSteps, in.WorkflowSteps)
	err := cmp.Or(Require("name", spec.Name), in.Runtime.applyTo(&spec))
	return domain.Define{Blueprints: []domain.Change[domain.BlueprintSpec]{{Basis: b.Edition, Spec: spec}}}, err
}

// java is the part of [Runtime.With] that takes effect.
type java struct {
	Version   json.Number `json:"version"` // in quotes or not
	Options   []string    `json:"options"`
	Arguments []string    `json:"args"`
}

func javaOf(with domain.Properties) (settings java, _ error) {
	if with != "" && json.Unmarshal([]byte(with), &settings) != nil {
		return settings, invalid(`in runtime_config.with, version must be a number such as "21", and options and args must be lists of strings`)
	}
	return settings, nil
}

func (in Runtime) applyTo(spec *domain.BlueprintSpec) error {
	if in.Type != "" && !strings.EqualFold(in.Type, runtimeJava) {
		return invalid("runtime_config.type must be %s, not %.80q: for anything else, give the group an image as its source",
			runtimeJava, in.Type)
	}
	if in.With == nil {
		return nil
	}
	spec.Runtime = runtimeOf(*spec).Merge(*in.With)
	settings, err := javaOf(spec.Runtime)
	spec.Software.JavaVersion, spec.Software.Options, spec.Software.Arguments = string(settings.Version), settings.Options, settings.Arguments
	return err
}

// runtimeOf returns the settings as they were written, but for those that have since been changed in another way.
func runtimeOf(b domain.BlueprintSpec) domain.Properties {
	written, _ := javaOf(b.Runtime)
	with, software := objectOf(b.Runtime), b.Software
	if string(written.Version) != software.JavaVersion {
		with["version"] = cmp.Or(software.JavaVersion, domain.DefaultJavaVersion)
	}
	if !slices.Equal(written.Options, software.Options) {
		with["options"] = neverNil(software.Options)
	}
	if !slices.Equal(written.Arguments, software.Arguments) || (written.Arguments == nil) != (software.Arguments == nil) {
		with["args"] = software.Arguments
	}
	return with.properties()
}
