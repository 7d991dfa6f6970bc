package parser

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"unicode/utf8"
)

// readJSON reads exactly one JSON value from UTF-8 text.
func readJSON(text []byte) (node, error) {
	// A decoder's tokens stop at the end of the first value, and its errors give no reliable place.
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(text, new(json.RawMessage)), &syntax) {
		before := text[:max(syntax.Offset-1, 0)]
		line := 1 + bytes.Count(before, []byte("\n"))
		column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
		return node{}, fmt.Errorf("not valid JSON at line %d, column %d: %w", line, column, syntax)
	}
	r := jsonReader{text: text, decoder: json.NewDecoder(bytes.NewReader(text))}
	r.decoder.UseNumber()
	return r.value("", 1)
}

type jsonReader struct {
	text    []byte
	decoder *json.Decoder
}

func (r jsonReader) value(path string, depth int) (node, error) {
	start := r.decoder.InputOffset()
	token, err := r.decoder.Token()
	if err != nil {
		return node{}, err
	}
	switch token := token.(type) {
	case json.Delim:
		if depth > maxDepthLevels {
			return node{}, tooDeep(path)
		}
		if token == '[' {
			return r.list(path, depth)
		}
		return r.object(path, depth)
	case string:
		// The decoder silently mends broken text. Break it again, so that the setting which gets it refuses it.
		if raw := r.text[start:r.decoder.InputOffset()]; !utf8.Valid(raw) || hasLoneSurrogate(raw) {
			token += "\xff"
		}
		return node{kind: kindString, text: token}, nil
	case json.Number:
		return node{kind: kindNumber, text: token.String()}, nil
	case bool:
		return node{kind: kindBool, text: strconv.FormatBool(token)}, nil
	default:
		return node{kind: kindNull}, nil
	}
}

func (r jsonReader) list(path string, depth int) (node, error) {
	list := node{kind: kindList}
	for r.decoder.More() {
		item, err := r.value(path, depth+1)
		if err != nil {
			return node{}, err
		}
		list.items = append(list.items, item)
	}
	_, err := r.decoder.Token()
	return list, err
}

func (r jsonReader) object(path string, depth int) (node, error) {
	object := node{kind: kindObject}
	for r.decoder.More() {
		key, err := r.value(path, depth)
		if err != nil {
			return node{}, err
		}
		value, err := r.value(join(path, clip(key.text)), depth+1)
		if err != nil {
			return node{}, err
		}
		object.members = append(object.members, member{key.text, value})
	}
	_, err := r.decoder.Token()
	return object, err
}

// escapes matches a surrogate pair, or else half of one, or else the start of any other escape.
var escapes = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|\\ud[89a-f]..|\\.`)

func hasLoneSurrogate(raw []byte) bool {
	for _, escape := range escapes.FindAll(raw, -1) {
		if len(escape) == len(`\ud800`) {
			return true
		}
	}
	return false
}
