package room

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/feed"
	"github.com/douki/douki/internal/seats"
	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

// Client is one socket in a match.
type Client struct {
	delivery.Recipient

	userID string
	role   role
	seat   *seats.Seat // Nil unless it is a player's.
	slot   wire.Slot   // Under which a player or the referee reports.
	state  clientState
	cursor *feed.Cursor
	intake intake
	// hasRoster is set once the client knows everyone, and needs only the changes.
	hasRoster bool
	batches   bool
	// watcher is a spectator's part in the world, from their first Follow.
	watcher *world.Watcher
}

type role int

const (
	asPlayer role = iota
	asSpectator
	asReferee
)

type clientState int

const (
	admitted clientState = iota
	entered
	// travelling has left the match, and waits to be told where to go.
	travelling
	gone
)

func everyone(*Client) bool         { return true }
func (c *Client) isPlayer() bool    { return c.role == asPlayer }
func (c *Client) isSpectator() bool { return c.role == asSpectator }

// request is a join's metadata. Keys that are not Douki's belong to the game, and are ignored.
type request struct {
	role     role
	encoding wire.Encoding
	terms    feed.Terms
	batches  bool
}

const (
	minFrameKB = 16
	maxFrameKB = 1 << 20
)

func parseRequest(metadata map[string]string) (request, *wire.Refusal) {
	m := &metadataReader{values: metadata}
	isTrue := func(key string) bool { return m.choice(key, "false", "true") == 1 }
	req := request{
		role:     role(m.choice("role", "player", "spectator", "referee")),
		terms:    feed.Terms{Snapshot: isTrue("snapshot"), Packed: isTrue("packed"), Acks: isTrue("acks")},
		batches:  isTrue("batch"),
		encoding: wire.Encoding(m.choice("encoding", wire.Protobuf.String(), wire.JSON.String())),
	}
	// These are the transport's business, but a mistyped one is refused with the rest.
	isTrue("udp")
	isTrue("webtransport")
	req.terms.From = lockstep.Turn(max(1, m.number("from_turn", 1, math.MaxUint32)))
	req.terms.FrameKB = int(m.number("frame_kb", minFrameKB, maxFrameKB))
	return req, m.refusal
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

func (m *metadataReader) refuse(format string, args ...any) {
	if m.refusal == nil {
		m.refusal = wire.Refuse(wire.BadMetadata, format, args...)
	}
}
