package applies

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/groups"
	"spawner/internal/layers"
	"spawner/internal/yamlfile"
	"spawner/projections"
)

// Whoever runs a program on a server can reach the whole network. So a builder changes only what is listed here, and
// a key or a kind of file that is added later is the operators' until it is listed too.

// Author is who reads or edits the files.
type Author struct {
	Actor domain.Actor
	wire.Rights
}

// Controller is the author of the directory that a controller applies when it starts.
var Controller = Author{domain.Files, wire.Rights{Role: wire.Owner}}

// PropertiesFile holds Minecraft's own settings.
const PropertiesFile = "server.properties"

// GameplayProperties are the keys of a [PropertiesFile] that a builder may set.
var GameplayProperties = []string{
	"allow-flight", "allow-nether", "difficulty", "entity-broadcast-range-percentage", "force-gamemode", "gamemode",
	"generate-structures", "generator-settings", "hardcore", "level-seed", "level-type", "max-world-size", "motd",
	"player-idle-timeout", "pvp", "simulation-distance", "spawn-animals", "spawn-monsters", "spawn-npcs", "spawn-protection",
	"view-distance",
}

var (
	mapFolder = regexp.MustCompile(`^(worlds?|maps?)([_-][\w-]*)?(/|$)`)
	// A data pack holds commands. Paper gives every world an empty one, which has only its pack.mcmeta.
	mapFile = regexp.MustCompile(`(\.(mca|mcc|dat|dat_old|nbt|schem|schematic|polar|slime|png)|` +
		`/(session\.lock|paper-world\.yml|pack\.mcmeta)|/(stats|advancements)/[0-9a-f-]{36}\.json)$`)
	dataPackContent = regexp.MustCompile(`(?i)/datapacks/[^/]+/[^/]+/`)
)

const (
	groupRule = "a builder may change only enabled, capacity, scaling, matchmaking, routing, timeouts, rollout, " +
		"and the weight and enabled of the variants that are listed"
	fileRule   = "a builder may change only a map's own files and " + PropertiesFile + ", and no plugin, script, data pack or other setting"
	othersRule = "it is not the file of one of this key's groups, nor in a template that only they use"
)

// permit says which files an author may change.
type permit struct {
	all        bool
	groupFiles map[string]bool
	// templates are by their directories.
	templates map[string]ownTemplate
}

type ownTemplate struct {
	// worlds are the folders in which an operator has put one.
	worlds []string
	// filledIn are the files in which references to secrets count.
	filledIn []string
}

// permitOf goes by the latest apply.
func (k Keeper) permitOf(h *history, by Author) (permit, error) {
	if by.Operates() {
		return permit{all: true}, nil
	}
	p := permit{groupFiles: map[string]bool{}, templates: map[string]ownTemplate{}}
	own, _ := projections.Read(k.Follower, func(s *domain.State) (map[domain.Checksum][]string, error) {
		for g := range s.Groups() {
			// A group that the files have lost has no variants, and still names its file, which may be another's by now.
			if g.File != "" && len(g.Variants) > 0 {
				p.groupFiles[g.File] = by.Builds(g.ID)
			}
		}
		return ownLayers(s, by.Rights), nil
	})
	tree, err := h.part(h.latest.Tree, func(layer layers.Entry) bool { _, is := own[layer.Hash]; return is })
	for layer, filledIn := range own {
		if directory := tree.DirectoryOf(layer); directory != "" {
			p.templates[directory] = ownTemplate{worldsIn(tree.Layer(directory)), filledIn}
		}
	}
	return p, err
}

// ownLayers returns the last layer of each of a builder's variants, unless another group uses it, with the files that are filled in.
func ownLayers(s *domain.State, rights wire.Rights) map[domain.Checksum][]string {
	finals, shared, filledIn := []domain.Layer{}, map[domain.LayerID]bool{}, map[domain.LayerID][]string{}
	for g := range s.Groups() {
		own := g.File != "" && rights.Builds(g.ID)
		for _, choice := range g.Variants {
			variant := cmp.Or(s.Variant(choice.Checksum), &domain.Variant{})
			for _, layer := range variant.Layers {
				shared[layer.ID] = shared[layer.ID] || !rights.Builds(g.ID)
				filledIn[layer.ID] = append(filledIn[layer.ID], variant.FillIn...)
				if own && layer.ID == variant.ID {
					finals = append(finals, layer)
				}
			}
		}
	}
	own := map[domain.Checksum][]string{}
	for _, layer := range finals {
		if !shared[layer.ID] {
			own[layer.Checksum] = filledIn[layer.ID]
		}
	}
	return own
}

func worldsIn(layer layers.Manifest) (worlds []string) {
	for _, entry := range layer {
		if folder, name := path.Split(entry.Path); name == layers.LevelFile && folder != "" {
			worlds = append(worlds, folder)
		}
	}
	return worlds
}

// shows reports whether the author may know of a path.
func (p permit) shows(name string) bool {
	directory, _ := layers.SplitAtLayer(name)
	_, own := p.templates[directory]
	return p.all || own || p.groupFiles[name] || !strings.Contains(name, "/")
}

// check goes by an entry's name and kind. What a builder writes in a file of settings is judged by [draft.trespasses].
func (p permit) check(entry layers.Entry) error {
	if p.all || p.groupFiles[entry.Path] && !entry.Directory {
		return nil
	}
	directory, name := layers.SplitAtLayer(entry.Path)
	template, own := p.templates[directory]
	inMap := mapFolder.MatchString(name) ||
		slices.ContainsFunc(template.worlds, func(world string) bool { return strings.HasPrefix(name+"/", world) })
	switch {
	case !own:
		return errors.New(othersRule)
	case slices.Contains(template.filledIn, name):
		return errors.New("it is listed under fill_in, and so can hold secrets; only operators change such a file")
	case entry.Directory && inMap, !entry.Directory && name == PropertiesFile:
		return nil
	case !entry.Directory && inMap && mapFile.MatchString(name) && !dataPackContent.MatchString(name):
		return nil
	}
	return errors.New(fileRule)
}

// trespassesShown keeps the refusal of a whole map short.
const trespassesShown = 10

// trespasses lists the changes that a permit does not cover.
func (d *draft) trespasses(p permit) (problems yamlfile.Problems, _ error) {
	if p.all {
		return nil, nil
	}
	for _, change := range layers.Compare(d.before.Entries(), d.entries) {
		objection, err := d.objectTo(p, change)
		if err != nil {
			return nil, err
		} else if objection != nil && len(problems) < trespassesShown {
			problems = append(problems, *objection)
		}
	}
	return problems, nil
}

func (d *draft) objectTo(p permit, change layers.Change) (*yamlfile.Problem, error) {
	object := func(line int, message string) (*yamlfile.Problem, error) {
		return &yamlfile.Problem{File: change.Path, Line: line, Message: message}, nil
	}
	for _, entry := range []layers.Entry{change.From, change.To} {
		if err := p.check(entry); err != nil && entry.Path != "" {
			return object(0, err.Error())
		}
	}
	isGroup := p.groupFiles[change.Path]
	switch _, name := layers.SplitAtLayer(change.Path); {
	case change.To.Executable && !change.From.Executable:
		return object(0, "a builder may not make a file executable")
	case !isGroup && name != PropertiesFile:
		return nil, nil
	case change.From.Hash == "" || change.To.Hash == "": // a template's file takes the place of its parents'
		return object(0, "a builder may edit this file, but neither add nor delete it")
	case isGroup:
		if within, err := d.keepsGroupRule(change.Path); within || err != nil {
			return nil, err
		}
		return object(0, groupRule)
	}
	from, wasText, err := d.text(change.From)
	if err != nil {
		return nil, err
	}
	to, isText, err := d.text(change.To)
	switch {
	case err != nil:
		return nil, err
	case !wasText || !isText:
		return object(0, "a builder may edit this file only as text")
	case mayHoldPassword(change.Path, from):
		return object(0, passwordRule)
	}
	if line, found := otherPropertyChanged(from, to); found {
		return object(line, fmt.Sprintf("a builder may set only %s, each on one line and without ${", strings.Join(GameplayProperties, ", ")))
	}
	return nil, nil
}

const passwordRule = "it may hold a password, so only operators read it"

// publicProperties are Minecraft's other keys whose values are text, and no secret.
var publicProperties = []string{
	"bug-report-link", "initial-disabled-packs", "initial-enabled-packs", "level-name", "management-server-allowed-origins",
	"management-server-host", "management-server-tls-keystore", "region-file-compression", "resource-pack", "resource-pack-id",
	"resource-pack-prompt", "resource-pack-sha1", "server-ip", "server-name",
}

// propertyLine has a key and its value. Java takes a colon or a space for the equals sign too.
var propertyLine = regexp.MustCompile(`^\s*([^\s=:#!][^\s=:]*)\s*[=:]?\s*(.*)`)

// mayHoldPassword takes any text in a [PropertiesFile] for one, unless its key is known.
func mayHoldPassword(name, text string) bool {
	doubtful := func(line string) bool {
		found := propertyLine.FindStringSubmatch(line)
		if found == nil || slices.Contains(GameplayProperties, found[1]) || slices.Contains(publicProperties, found[1]) {
			return false
		}
		_, noNumber := strconv.Atoi(strings.TrimSpace(found[2]))
		return noNumber != nil && !harmless.MatchString(found[2])
	}
	return hidePasswords(text) != text || path.Base(name) == PropertiesFile && slices.ContainsFunc(lineEnd.Split(text, -1), doubtful)
}

// keepsGroupRule lets a file with mistakes pass, since no apply takes that.
func (d *draft) keepsGroupRule(file string) (bool, error) {
	before, after := d.source(d.before), d.source(d.tree)
	old, unreadable := groups.ReadFile(before, file)
	edited, mistakes := groups.ReadFile(after, file)
	return mistakes != nil || unreadable == nil && differsOnlyAsPermitted(old, edited), cmp.Or(before.failure, after.failure)
}

func differsOnlyAsPermitted(old, edited domain.GroupSpec) bool {
	old.Enabled, old.Capacity, old.Scaling, old.Matchmaking = edited.Enabled, edited.Capacity, edited.Scaling, edited.Matchmaking
	old.Routing, old.Timeouts, old.Rollout = edited.Routing, edited.Timeouts, edited.Rollout
	old.Variants = slices.Clone(old.Variants)
	for n, choice := range edited.Variants[:min(len(old.Variants), len(edited.Variants))] {
		old.Variants[n].Enabled, old.Variants[n].Weight = choice.Enabled, choice.Weight
	}
	return reflect.DeepEqual(old, edited)
}

// otherPropertyChanged compares all but comments and gameplay. The line is zero if a setting is only missing.
func otherPropertyChanged(from, to string) (line int, changed bool) {
	old, _ := otherProperties(from)
	edited, numbers := otherProperties(to)
	for n, setting := range edited {
		if n >= len(old) || setting != old[n] {
			return numbers[n], true
		}
	}
	return 0, len(old) != len(edited)
}

// Java ends a line at any of these, and joins one that ends in a backslash to the next.
var lineEnd = regexp.MustCompile(`\r\n?|\n`)

func otherProperties(text string) (lines []string, numbers []int) {
	continued := false
	for n, line := range lineEnd.Split(text, -1) {
		key, _, _ := strings.Cut(line, "=")
		open := strings.HasSuffix(line, `\`)
		free := line == "" || line[0] == '#' || slices.Contains(GameplayProperties, strings.Trim(key, " \t"))
		if !free || continued || open || strings.Contains(line, "${") {
			lines, numbers = append(lines, line), append(numbers, n+1)
		}
		continued = open
	}
	return lines, numbers
}
