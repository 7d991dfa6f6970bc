package parser

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Fold gives a named value its clean form.
func Fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// Spells reports whether typed is the snake_case name or its camelCase form, in any letter case.
func Spells(typed, name string) bool {
	return strings.EqualFold(typed, name) || strings.EqualFold(typed, strings.ReplaceAll(name, "_", ""))
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "", ".", "")

// distance counts the typing mistakes between typed and name. Part of a name, such as "speed", counts as one.
func distance(typed, name string) int {
	const shortestPart = 4
	typed, name = separators.Replace(Fold(clip(typed))), separators.Replace(Fold(name))
	if typed != name && len(typed) >= shortestPart && strings.Contains(name, typed) {
		return 1
	}
	return levenshtein.ComputeDistance(typed, name)
}

// Nearest gives the name that typed most likely meant; of equals, the first.
func Nearest(typed string, names []string) string {
	return slices.MinFunc(names, func(a, b string) int { return cmp.Compare(distance(typed, a), distance(typed, b)) })
}

// either writes names as `"a", "b" or "c"`.
func either(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	last := len(quoted) - 1
	return strings.Join(quoted[:last], ", ") + " or " + quoted[last]
}
