package parser

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxNameBytes is the longest name of a preset or a game. A longer one is refused.
const maxNameBytes = 64

// A form is one type of value: how to read it in every way that people type it, and its clean form as JSON Schema.
type form[T any] struct {
	read   func(n node, into *T) error
	schema schema
}

type schema = map[string]any

// decimal is narrow enough that no match is costly to evaluate exactly.
var decimal = regexp.MustCompile(`^[+-]?\d{1,32}(\.\d{1,32})?([eE][+-]?\d{1,3})?$`)

// whole reads 15, "15", 15.0 and 1.5e1 alike. It never rounds.
func whole[T int | int32 | uint32](least, most T) form[T] {
	return form[T]{
		schema: schema{"type": "integer", "minimum": least, "maximum": most},
		read: func(n node, into *T) error {
			if text := strings.TrimSpace(n.text); decimal.MatchString(text) {
				if exact, ok := new(big.Rat).SetString(text); ok && exact.IsInt() && exact.Num().IsInt64() {
					if value := exact.Num().Int64(); int64(least) <= value && value <= int64(most) {
						*into = T(value)
						return nil
					}
				}
			}
			return fmt.Errorf("%s is not a whole number from %d to %d", n, least, most)
		},
	}
}

var boolean = form[bool]{
	schema: schema{"type": "boolean"},
	read: func(n node, into *bool) error {
		switch word := Fold(n.text); {
		case word == "true", n.bare && (word == "yes" || word == "on"):
			*into = true
		case word == "false", n.bare && (word == "no" || word == "off"):
			*into = false
		default:
			return fmt.Errorf("%s is not true or false", n)
		}
		return nil
	},
}

func oneOf(names ...string) form[string] {
	return form[string]{
		schema: schema{"type": "string", "enum": names},
		read: func(n node, into *string) error {
			if !slices.Contains(names, Fold(n.text)) {
				return fmt.Errorf("%s is not a choice; use %s", n, either(names))
			}
			*into = Fold(n.text)
			return nil
		},
	}
}

// freeName is a name that the operator or the studio chose.
var freeName = form[string]{
	schema: schema{"type": "string", "maxLength": maxNameBytes},
	read: func(n node, into *string) error {
		name := Fold(n.text)
		if n.kind != kindString || !utf8.ValidString(n.text) || len(name) > maxNameBytes ||
			strings.ContainsFunc(name, unicode.IsControl) {
			return fmt.Errorf("%s is not a name; use a string of at most %d bytes of plain text", n, maxNameBytes)
		}
		*into = name
		return nil
	},
}

// versionName takes a number too, as it was typed, so that 1.10 is not 1.1.
var versionName = form[string]{
	schema: schema{"type": []string{"string", "number"}, "maxLength": maxNameBytes},
	read: func(n node, into *string) error {
		if n.kind == kindNumber {
			n.kind = kindString
		}
		return freeName.read(n, into)
	},
}

var seedNumber = whole[uint32](0, math.MaxUint32)

// secretSeed keeps the value out of its error: a mistyped seed is close to the real one.
var secretSeed = form[*uint32]{
	schema: seedNumber.schema,
	read: func(n node, into **uint32) error {
		*into = new(uint32)
		if seedNumber.read(n, *into) != nil {
			return errors.New("not a whole number from 0 to 4294967295")
		}
		return nil
	},
}

// switchOf turns a section off for null, and on for an object. It leaves the object's members to the caller.
func switchOf[T any](defaults T) form[*T] {
	return form[*T]{
		schema: schema{"type": "object"},
		read: func(n node, into **T) error {
			switch {
			case n.kind == kindNull:
				*into = nil
			case n.kind != kindObject:
				return fmt.Errorf("%s is not a section; use an object of settings, {} to turn it on or null to turn it off", n)
			case *into == nil:
				*into = new(defaults)
			}
			return nil
		},
	}
}

func requireObject(n node) error {
	if n.kind != kindObject {
		return fmt.Errorf("%s is not a section; use an object of settings", n)
	}
	return nil
}
