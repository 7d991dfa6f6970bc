package parser

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf16"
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

// toUTF8 undoes what editors on Windows do to a file: a byte-order mark, and UTF-16 with or without one.
func toUTF8(text []byte) ([]byte, error) {
	if order := utf16Order(text); order != nil {
		units := make([]uint16, len(text)/2)
		for i := range units {
			units[i] = order.Uint16(text[2*i:])
		}
		runes := utf16.Decode(units)
		if len(text)%2 != 0 || !slices.Equal(utf16.Encode(runes), units) {
			return nil, errors.New("it starts as UTF-16 but has a broken character; save it as UTF-8")
		}
		text = []byte(string(runes))
	}
	return bytes.TrimPrefix(text, []byte("\ufeff")), nil
}

// utf16Order is nil unless the text starts with UTF-16's mark, or with an ASCII character in two bytes.
func utf16Order(text []byte) binary.ByteOrder {
	if len(text) < 2 {
		return nil
	}
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if first := order.Uint16(text); first == 0xfeff || 0 < first && first < 0x80 {
			return order
		}
	}
	return nil
}
