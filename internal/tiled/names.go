package tiled

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const howToMark = `name a layer "collision", or list the solid layers and object classes in the map's property "solid"; ` +
	`if it has no walls, set that to "none"`

// rule decides what is solid. docs/world.md lists the rules, in the order in which they are tried.
type rule struct {
	about string
	layer func(s *sheet) bool
	// classes are solid in any layer.
	classes []string
	// marks lets a tile's shapes and the property collides make things solid.
	marks bool
	// allowsNone is for a map that says that it has no walls.
	allowsNone bool
}

func chooseRule(file *mapFile, sheets []*sheet) (rule, error) {
	if list, given := file.Properties.get("solid"); given {
		return listed(list, sheets)
	}
	if isWalls := func(s *sheet) bool { return s.kind() == objectLayer && s.isIn("walls") }; slices.ContainsFunc(sheets, isWalls) {
		return rule{about: `the object layers named "walls"`, layer: isWalls, allowsNone: true}, nil
	}
	const marked = "tiles that collide or have shapes"
	if slices.ContainsFunc(sheets, isForCollision) {
		return rule{about: "the layers named for collision, and " + marked, layer: isForCollision, marks: true}, nil
	}
	isWalls := func(s *sheet) bool { return slices.ContainsFunc(s.names, wallsName.MatchString) }
	if slices.ContainsFunc(sheets, isWalls) {
		return rule{about: `the layers named "walls", and ` + marked, layer: isWalls, marks: true, allowsNone: true}, nil
	}
	return rule{about: marked, layer: isWalls, marks: true}, nil
}

func listed(list string, sheets []*sheet) (rule, error) {
	r := rule{about: `what the map's property "solid" lists`}
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ';' || r == '\n' }) {
		if name = strings.TrimSpace(name); isNamed(list, "none") {
			r.allowsNone = true
		} else if name != "" {
			r.classes = append(r.classes, name)
		}
	}
	if r.classes == nil && !r.allowsNone {
		return r, errors.New(`the map's property "solid" is empty; list the solid layers and object classes, or set it to "none"`)
	}
	r.layer = func(s *sheet) bool { return slices.ContainsFunc(r.classes, s.isIn) }
	r.allowsNone = r.allowsNone || slices.ContainsFunc(sheets, func(s *sheet) bool { return r.layer(s) && s.isIn("walls") })
	return r, nil
}

// takes reports whether a tile or an object is solid whatever its layer.
func (r rule) takes(class string, p properties, hasShapes bool) (bool, error) {
	if !r.marks {
		return slices.ContainsFunc(r.classes, func(name string) bool { return isNamed(class, name) }), nil
	}
	switch value, _ := p.get("collides"); strings.ToLower(value) {
	case "true", "1", "yes":
		return true, nil
	case "false", "0", "no", "":
		return hasShapes, nil
	default:
		return false, fmt.Errorf("collides: %.40q is neither true nor false", value)
	}
}

// looksEverywhere reports whether things outside the solid layers have a say.
func (r rule) looksEverywhere(sheets []*sheet) bool {
	return r.marks || slices.ContainsFunc(r.classes, func(name string) bool { return !namesALayer(name, sheets) })
}

func namesALayer(name string, sheets []*sheet) bool {
	return slices.ContainsFunc(sheets, func(s *sheet) bool { return s.isIn(name) })
}

var (
	wallsName     = regexp.MustCompile(`(?i)^\s*walls?[\s\d_-]*$`)
	collisionWord = regexp.MustCompile(`^(no|non)?(collisions?|colliders?|blockings?|boundary|boundaries|obstacles?)$`)
	spawnName     = regexp.MustCompile(`^(players?|teams?)?spawns?(points?)?(players?|teams?)?$`)
	letters       = regexp.MustCompile(`\pL+`)
	capitalised   = regexp.MustCompile(`\p{Lu}?\p{Ll}+`)
)

// words splits a name at whatever is no letter, and at capitals, as in "NPCWallColliders2".
func words(name string) (list []string) {
	for _, run := range letters.FindAllString(name, -1) {
		if !collisionWord.MatchString(strings.ToLower(run)) {
			run = capitalised.ReplaceAllString(run, " $0 ")
		}
		list = append(list, strings.Fields(strings.ToLower(run))...)
	}
	return list
}

// isForCollision goes by the layer's own name, or else by that of the nearest group whose name speaks of collision.
func isForCollision(s *sheet) bool {
	for _, name := range slices.Backward(s.names) {
		previous, denied := "", false
		for _, word := range words(name) {
			if parts := collisionWord.FindStringSubmatch(word); parts != nil {
				if denied = parts[1] != "" || previous == "no" || previous == "non"; !denied {
					return true
				}
			}
			previous = word
		}
		if denied {
			return false
		}
	}
	return false
}

// How surely something is where players start. Only the surest on a map are used, since a layer of spawn points may hold the monsters' too.
const (
	noSpawn = iota
	otherSpawn
	plainSpawn
	playerSpawn
)

func spawnRank(name, class, layer string) int {
	isSpawn := func(name string) bool { return spawnName.MatchString(strings.Join(words(name), "")) }
	isPlayers := func(word string) bool { return strings.HasPrefix(word, "player") }
	switch own := isSpawn(name) || isSpawn(class); {
	case !own && !isSpawn(layer):
		return noSpawn
	case slices.ContainsFunc(words(name+" "+class+" "+layer), isPlayers):
		return playerSpawn
	case own || words(name+class) == nil:
		return plainSpawn
	}
	return otherSpawn
}

func isNamed(name, want string) bool { return strings.EqualFold(strings.TrimSpace(name), want) }
