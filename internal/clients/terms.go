package clients

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/douki/douki/wire"
)

// Terms are a join's metadata. Keys that are not Douki's belong to the game, and are ignored.
type Terms struct {
	Role     Role
	Encoding wire.Encoding
	// FromTurn is the first turn that the client lacks.
	FromTurn uint32
	// FrameKB is the largest frame that it reads, or 0 for the default.
	FrameKB int
	// Commands names the stream of a client that numbers its commands, or is "".
	Commands string
	// Desyncs is set if it can upload the state behind a checksum.
	Desyncs                                       bool
	Snapshot, Packed, Acks, Batch, Deltas, Probes bool
}

const (
	minFrameKB = 16
	maxFrameKB = 1 << 20
)

// ParseTerms reads them.
func ParseTerms(metadata map[string]string) (Terms, *wire.Refusal) {
	m := &metadataReader{values: metadata}
	isTrue := func(key string) bool { return m.choice(key, "false", "true") == 1 }
	terms := Terms{
		Role:     Role(m.choice("role", "player", "spectator", "referee")),
		Snapshot: isTrue("snapshot"), Packed: isTrue("packed"), Acks: isTrue("acks"), Batch: isTrue("batch"), Deltas: isTrue("deltas"),
		Probes:   isTrue("probes"),
		Encoding: wire.Encoding(m.choice("encoding", wire.Protobuf.String(), wire.JSON.String())),
	}
	// These are the transport's business, but a mistyped one is refused with the rest.
	isTrue("udp")
	isTrue("webtransport")
	terms.FromTurn = uint32(max(1, m.number("from_turn", 1, math.MaxUint32)))
	terms.Commands, terms.Desyncs = m.token("commands"), isTrue("desyncs")
	terms.FrameKB = int(m.number("frame_kb", minFrameKB, maxFrameKB))
	return terms, m.refusal
}

// metadataReader keeps the first refusal. A key that is absent reads as 0.
type metadataReader struct {
	values  map[string]string
	refusal *wire.Refusal
}

// choice returns the index of the word given.
func (m *metadataReader) choice(key string, words ...string) int {
	value, given := m.values[key]
	for i, word := range words {
		if !given || strings.EqualFold(strings.TrimSpace(value), word) {
			return i
		}
	}
	last := len(words) - 1
	m.refuse(`%s is %.40q; use "%s" or %q`, key, value, strings.Join(words[:last], `", "`), words[last])
	return 0
}

// zeroFraction is how Godot ends a whole number that it has read from JSON.
var zeroFraction = regexp.MustCompile(`\.0+$`)

func (m *metadataReader) number(key string, least, most uint64) uint64 {
	value, given := m.values[key]
	if !given {
		return 0
	}
	number, err := strconv.ParseUint(zeroFraction.ReplaceAllString(strings.TrimSpace(value), ""), 10, 64)
	if err != nil || number < least || number > most {
		m.refuse("%s is %.40q; use a whole number from %d to %d", key, value, least, most)
		return 0
	}
	return number
}

// tokenPattern asks for enough characters that two clients do not choose the same.
var tokenPattern = regexp.MustCompile(`^[\w-]{16,64}$`)

func (m *metadataReader) token(key string) string {
	value, given := m.values[key]
	if given && !tokenPattern.MatchString(value) {
		m.refuse("%s is %.40q; use 16 to 64 random letters, digits, - or _", key, value)
	}
	return value
}

func (m *metadataReader) refuse(format string, args ...any) {
	if m.refusal == nil {
		m.refusal = wire.Refuse(wire.BadMetadata, format, args...)
	}
}
