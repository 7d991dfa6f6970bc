package room

import (
	"strconv"
	"strings"

	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// Client is one socket in a match, of a player or a spectator.
type Client struct {
	// Socket is the caller's own: whatever it needs in order to reach this client.
	Socket any

	userID   string
	encoding wire.Encoding
	seat     *seat // Nil for a spectator.
	state    clientState
	feed     feed
	intake   intake
	backlog  backlog
	// hasRoster is set once the client knows everyone, and needs only the changes.
	hasRoster bool
}

type clientState int

const (
	admitted clientState = iota
	entered
	gone
)

// Encoding is the one that the client asked for.
func (c *Client) Encoding() wire.Encoding { return c.encoding }

func (c *Client) isPlayer() bool    { return c.seat != nil }
func (c *Client) isSpectator() bool { return c.seat == nil }

// request is a join's metadata. Keys that are not Douki's belong to the game, and are ignored.
type request struct {
	encoding  wire.Encoding
	spectator bool
	fromTurn  lockstep.Turn
	snapshot  bool
	acks      bool
	packed    bool
}

func parseRequest(metadata map[string]string) (request, *wire.Refusal) {
	var refusal *wire.Refusal
	isSecond := func(key, first, second string) bool {
		value, given := metadata[key]
		word := strings.ToLower(strings.TrimSpace(value))
		if given && word != first && word != second && refusal == nil {
			refusal = wire.Refuse(wire.BadMetadata, "%s is %.40q; use %q or %q", key, value, first, second)
		}
		return word == second
	}
	req := request{
		fromTurn:  1,
		spectator: isSecond("role", "player", "spectator"),
		snapshot:  isSecond("snapshot", "false", "true"),
		packed:    isSecond("packed", "false", "true"),
		acks:      isSecond("acks", "false", "true"),
	}
	if isSecond("encoding", wire.Protobuf.String(), wire.JSON.String()) {
		req.encoding = wire.JSON
	}
	isSecond("udp", "false", "true") // The transport's business, but a mistyped one is refused with the rest.
	if value, given := metadata["from_turn"]; given {
		turn, err := strconv.ParseUint(strings.TrimSpace(value), 10, 32)
		if err != nil || turn == 0 {
			return req, wire.Refuse(wire.BadMetadata, "from_turn is %.40q; use a whole number from 1", value)
		}
		req.fromTurn = lockstep.Turn(turn)
	}
	return req, refusal
}
