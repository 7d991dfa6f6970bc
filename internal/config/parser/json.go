package parser

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// readJSON reads exactly one JSON value from UTF-8 text.
func readJSON(text []byte) (node, error) {
	// A repeated name is refused later, where its other spellings are known.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	root, err := readValue(decoder, "")
	if rest := bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n"); err == nil && len(rest) > 0 {
		return node{}, notJSON(text[:len(text)-len(rest)], errors.New("more follows the first value"))
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		cause := syntax.Err
		if syntax.JSONPointer != "" {
			cause = fmt.Errorf("in %s: %w", Quote(string(syntax.JSONPointer)), cause)
		}
		return node{}, notJSON(text[:syntax.ByteOffset], cause)
	}
	if errors.Is(err, io.EOF) {
		return node{}, notJSON(text, io.ErrUnexpectedEOF)
	}
	return root, err
}

func notJSON(before []byte, cause error) error {
	line := 1 + bytes.Count(before, []byte("\n"))
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return fmt.Errorf("not valid JSON at line %d, column %d: %w", line, column, cause)
}

var kindOf = map[jsontext.Kind]kind{'n': kindNull, 't': kindBool, 'f': kindBool, '0': kindNumber, '"': kindString, '[': kindList, '{': kindObject}

func readValue(decoder *jsontext.Decoder, path string) (node, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return node{}, err
	}
	n := node{kind: kindOf[token.Kind()]}
	switch {
	case n.kind == kindNull:
		return n, nil
	case n.kind != kindList && n.kind != kindObject:
		n.text = token.String()
		return n, nil
	case decoder.StackDepth() > maxDepthLevels:
		return n, tooDeep(path)
	}
	for decoder.PeekKind() != ']' && decoder.PeekKind() != '}' {
		first, err := readValue(decoder, path)
		if err != nil {
			return n, err
		}
		if n.kind == kindList {
			n.items = append(n.items, first)
			continue
		}
		value, err := readValue(decoder, join(path, clip(first.text)))
		if err != nil {
			return n, err
		}
		n.members = append(n.members, member{first.text, value})
	}
	_, err = decoder.ReadToken()
	return n, err
}
