package domain

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// SecretName names one of a network's secrets. Their values never reach the domain.
type SecretName string

// ForwardingSecret lets a network's servers check that a login comes from one of its proxies.
const ForwardingSecret SecretName = "VELOCITY_SECRET"

// VariantSecretsLimit keeps all of a server's secrets within one message.
const VariantSecretsLimit = 16

const secretNamePattern = `\w[\w.-]{0,62}`

var (
	secretName      = regexp.MustCompile(`^` + secretNamePattern + `$`)
	secretReference = regexp.MustCompile(`\$\{secret\.(` + secretNamePattern + `)\}`)
)

// Check refuses a name that a variant could not refer to.
func (n SecretName) Check() error {
	if !secretName.MatchString(string(n)) {
		return fmt.Errorf(`%.80q is not a secret's name: use 1 to 63 letters, digits or "_", and after the first also "." or "-"`, n)
	}
	return nil
}

// Reference is how a value in a variant's environment asks for the secret.
func (n SecretName) Reference() string { return "${secret." + string(n) + "}" }

// Secrets lists, in order, all the secrets that the variant's servers are given.
func (v Variant) Secrets() []SecretName {
	names := slices.Clone(v.FileSecrets)
	if v.Configurator.Forwards() {
		names = append(names, ForwardingSecret)
	}
	for _, value := range v.Environment {
		names = append(names, SecretsIn(value)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// SecretsIn lists the secrets that a text refers to.
func SecretsIn(text string) (names []SecretName) {
	for _, match := range secretReference.FindAllStringSubmatch(text, -1) {
		names = append(names, SecretName(match[1]))
	}
	return names
}

// CheckUnused names the enabled groups whose next servers could not start without a secret.
func (s *State) CheckUnused(name SecretName) error {
	var users []string
	uses := func(choice VariantChoice) bool {
		return choice.Enabled && slices.Contains(s.variants[choice.Checksum].Secrets(), name)
	}
	for g := range s.Groups() {
		if g.Enabled && slices.ContainsFunc(slices.Concat(g.Variants, g.choices), uses) {
			users = append(users, string(g.ID))
		}
	}
	if users != nil {
		return refuse(Unconfirmed, "without secret %s, no server could start in %.500s", name, strings.Join(users, ", "))
	}
	return nil
}

// SecretChanged records that a secret got a new value, or was deleted.
type SecretChanged struct {
	Name    SecretName `json:"name"`
	Deleted bool       `json:"deleted,omitempty"`
}

// Type implements [Fact].
func (*SecretChanged) Type() EventType { return "secret.changed" }

func (*SecretChanged) apply(*State) {}

// NoteSecret records a change in the secret store. A new value clears the failures of the variants that use it, since
// it may be what they lacked.
type NoteSecret SecretChanged

func (c NoteSecret) decide(s *step) (Done, error) {
	if err := c.Name.Check(); err != nil {
		return Done{}, refuse(Invalid, "%v", err)
	}
	s.emit(new(SecretChanged(c)))
	if c.Deleted {
		return Done{}, nil
	}
	for g := range s.Groups() {
		for _, variant := range slices.Sorted(maps.Keys(g.Startup)) {
			if slices.Contains(s.variants[g.Startup[variant].Checksum].Secrets(), c.Name) {
				s.dropPolicy(g, variant)
			}
		}
	}
	return Done{}, nil
}
