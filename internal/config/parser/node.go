package parser

import (
	"fmt"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text past one of these limits is refused before any setting is read.
const (
	maxConfigBytes  = 128 << 10 // Room for a full `invited` list, indented.
	maxPresetsBytes = 1 << 20
	maxDepthLevels  = 8 // A spawn in a presets file, the deepest thing that means anything, is at 5.
)

// maxEchoRunes is how much of a name or a value an error repeats.
const maxEchoRunes = 40

// A node is a JSON or YAML value as it was typed. Unlike a decoded map, it keeps the order of keys,
// the keys that repeat, and every digit of a number.
type node struct {
	kind    kind
	text    string // Of a boolean, a number or a string.
	bare    bool   // A YAML string without quotes, in which `yes` may mean true.
	items   []node
	members []member
}

type member struct {
	key   string
	value node
}

type kind int

const (
	kindNull kind = iota
	kindBool
	kindNumber
	kindString
	kindList
	kindObject
)

// String describes the value for an error message.
func (n node) String() string {
	switch n.kind {
	case kindNull:
		return "null"
	case kindString:
		return Quote(n.text)
	case kindList:
		return fmt.Sprintf("a list of %d", len(n.items))
	case kindObject:
		return "an object"
	default:
		return clip(n.text)
	}
}

// Quote makes typed text short, and safe for a log or a terminal.
func Quote(text string) string { return strconv.Quote(clip(text)) }

func clip(text string) string {
	runes := 0
	for i := range text {
		if runes++; runes > maxEchoRunes {
			return text[:i] + "…"
		}
	}
	return text
}

// tooDeep names the place by the keys that lead to it.
func tooDeep(path string) error {
	return fmt.Errorf("%s is nested more than %d levels deep", Quote(path), maxDepthLevels)
}

// join gives the dotted name of a key within a section, which is empty at the top.
func join(section, key string) string {
	if section == "" {
		return key
	}
	return section + "." + key
}

// ToUTF8 undoes what editors on Windows do to text: a byte-order mark, and the UTF-16 that one may announce.
func ToUTF8(text []byte) []byte {
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text) // Neither fails.
	return text
}
