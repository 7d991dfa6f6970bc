package pairing

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const maxTerms = 16

// Query is what a ticket asks of the others' properties, which are strings and float64s.
type Query []term

type term struct {
	sign, name, comparison, text string
	number                       float64
	isNumber                     bool
}

var (
	words     = regexp.MustCompile(`(?s)(?:\\.?|[^\s\\])+`)
	termForm  = regexp.MustCompile(`^([-+]?)properties\.([\w.-]+):([<>]=?)?((?:\\.|[^\\*?/"^~()\[\]{}<>=:])+)$`)
	unescaped = regexp.MustCompile(`\\(.)`)
)

// ParseQuery reads the part of Nakama's query syntax that compares a property with one value. It refuses the rest.
func ParseQuery(text string) (q Query, _ error) {
	for _, word := range words.FindAllString(text, -1) {
		if word == "*" {
			continue
		}
		parts := termForm.FindStringSubmatch(word)
		if parts == nil {
			return nil, fmt.Errorf("query: the queue cannot honour %.60q; it takes terms such as +properties.mode:ctf and -properties.level:>=10", word)
		}
		t := term{sign: parts[1], name: parts[2], comparison: parts[3], text: unescaped.ReplaceAllString(parts[4], "$1")}
		number, err := strconv.ParseFloat(t.text, 64)
		if t.number, t.isNumber = number, err == nil; t.comparison != "" && !t.isNumber {
			return nil, fmt.Errorf("query: %.60q compares with something that is not a number", word)
		}
		if q = append(q, t); len(q) > maxTerms {
			return nil, fmt.Errorf("query: it has more than %d terms", maxTerms)
		}
	}
	return q, nil
}

// accepts takes a term with no sign for a wish, which counts only while the ticket is choosy.
func (q Query) accepts(properties map[string]any, choosy bool) bool {
	for _, t := range q {
		if (t.sign != "" || choosy) && t.holds(properties[t.name]) == (t.sign == "-") {
			return false
		}
	}
	return true
}

func (t term) holds(value any) bool {
	number, isNumber := value.(float64)
	switch {
	case !isNumber:
		return t.comparison == "" && value == t.text
	case !t.isNumber:
		return false
	case number == t.number:
		return t.comparison == "" || strings.HasSuffix(t.comparison, "=")
	case number < t.number:
		return strings.HasPrefix(t.comparison, "<")
	}
	return strings.HasPrefix(t.comparison, ">")
}
