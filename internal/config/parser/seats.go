package parser

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/douki/douki/internal/config"
)

const maxSeatDataBytes = 1024

var team = whole[uint32](0, math.MaxInt32)

var seatList = form[[]config.Seat]{
	schema: schema{"type": "array", "maxItems": maxWorldPlayers, "items": schema{
		"type": "object", "required": []string{"user_id"}, "additionalProperties": false,
		"properties": schema{
			"user_id": schema{"type": "string", "format": "uuid"},
			"team":    team.schema,
			"data":    schema{"type": "string", "maxLength": maxSeatDataBytes},
		},
	}},
	read: func(n node, into *[]config.Seat) error {
		if n.kind != kindList {
			return fmt.Errorf(`%s is not a list such as [{"user_id": "…", "team": 1}]`, n)
		}
		var seats []config.Seat
		entryOf := map[string]int{}
		for i, item := range n.items {
			seat, err := readSeat(item)
			if err != nil {
				return fmt.Errorf("entry %d: %w", i+1, err)
			}
			if earlier := entryOf[seat.UserID]; earlier > 0 {
				return fmt.Errorf("entry %d: the user %s is repeated from entry %d", i+1, seat.UserID, earlier)
			}
			seats, entryOf[seat.UserID] = append(seats, seat), i+1
		}
		*into = seats
		return nil
	},
}

func readSeat(n node) (seat config.Seat, err error) {
	if n.kind != kindObject {
		return seat, fmt.Errorf(`%s is not an object such as {"user_id": "…", "team": 1}`, n)
	}
	names := []string{"user_id", "team", "data"}
	given := map[string]bool{}
	for _, m := range n.members {
		i := slices.IndexFunc(names, func(name string) bool { return Spells(m.key, name) })
		if i < 0 {
			return seat, fmt.Errorf("%s is not part of a seat; use %s", Quote(m.key), either(names))
		}
		switch name := names[i]; {
		case given[name]:
			err = errors.New("given twice; remove one")
		case m.value.kind == kindNull:
		case name == "user_id":
			err = readUserID(m.value, &seat.UserID)
		case name == "team":
			err = team.read(m.value, &seat.Team)
		default:
			err = readSeatData(m.value, &seat.Data)
		}
		if given[names[i]] = true; err != nil {
			return seat, fmt.Errorf("%s: %w", names[i], err)
		}
	}
	if seat.UserID == "" {
		return seat, errors.New("user_id: missing")
	}
	return seat, nil
}

func readSeatData(n node, into *string) error {
	switch {
	case n.kind != kindString:
		return errors.New("not a string; encode it as one, such as JSON text")
	case len(n.text) > maxSeatDataBytes:
		return fmt.Errorf("%d bytes are too many; the limit is %d", len(n.text), maxSeatDataBytes)
	case !storable(n.text):
		return errors.New("it holds a NUL or a broken character; use valid UTF-8")
	}
	*into = n.text
	return nil
}
