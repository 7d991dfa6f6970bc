package erasure

import (
	"bytes"
	"encoding/json"
	"regexp"
	"unicode"
	"unicode/utf8"

	"github.com/douki/douki/internal/delta"
)

const (
	// maxDepth is that of a declared state.
	maxDepth = 32
	// A name shorter than this can be a message's tags and numbers by chance.
	distinctBytes = 4
)

// jsonString takes a key's colon too.
var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"\s*:?`)

// Value is Bytes for what a game has written. It also turns the name into as many asterisks, where that is
// a word of a text, of a string in JSON, or of a field of a message or a delta, at any depth.
func (e Erasure) Value(data []byte) []byte {
	data = bytes.Clone(e.Bytes(data))
	e.blot(data, 0)
	return data
}

// blot works in place.
func (e Erasure) blot(value []byte, depth int) {
	switch {
	case e.Name == "" || depth > maxDepth || !bytes.Contains(value, []byte(e.Name)):
	case string(value) == e.Name:
		e.blotWords(value)
	case json.Valid(value):
		for _, quoted := range jsonString.FindAll(value, -1) {
			if !bytes.HasSuffix(quoted, []byte(":")) { // A user may be called like one of the game's keys.
				e.blotWords(quoted[1:bytes.LastIndexByte(quoted, '"')])
			}
		}
	default:
		isMessage := delta.Values(value, func(inner []byte) { e.blot(inner, depth+1) })
		if isText(value) && (!isMessage || len(e.Name) >= distinctBytes) {
			e.blotWords(value)
		}
	}
}

func isText(data []byte) bool {
	return utf8.Valid(data) && !bytes.ContainsFunc(data, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) })
}

// blotWords spares a longer word that holds the name. Only ASCII runs together like that, since other scripts may have no spaces.
func (e Erasure) blotWords(text []byte) {
	joins := func(i int) bool { return i > 0 && i < len(text) && isWordByte(text[i-1]) && isWordByte(text[i]) }
	for at := 0; ; at++ {
		found := bytes.Index(text[at:], []byte(e.Name))
		if found < 0 {
			return
		}
		if at += found; !joins(at) && !joins(at+len(e.Name)) && (at == 0 || text[at-1] != '\\') {
			copy(text[at:], bytes.Repeat([]byte{'*'}, len(e.Name)))
		}
	}
}

func isWordByte(b byte) bool {
	return b < utf8.RuneSelf && (b == '_' || unicode.IsLetter(rune(b)) || unicode.IsDigit(rune(b)))
}
