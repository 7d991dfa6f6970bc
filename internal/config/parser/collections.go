package parser

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gofrs/uuid/v5"
)

var coordinate = whole[int32](math.MinInt32, math.MaxInt32)

func coordinatesSchema(count int) schema {
	return schema{"type": "array", "items": coordinate.schema, "minItems": count, "maxItems": count}
}

func readCoordinates(n node, into []int32, shape string) error {
	if len(n.items) != len(into) {
		return fmt.Errorf("%s is not %s", n, shape)
	}
	for i, item := range n.items {
		if err := coordinate.read(item, &into[i]); err != nil {
			return err
		}
	}
	return nil
}

var rectangle = form[[4]int32]{
	schema: coordinatesSchema(4),
	read: func(n node, into *[4]int32) error {
		const shape = "[min x, min y, max x, max y]"
		if err := readCoordinates(n, into[:], shape); err != nil {
			return err
		}
		if into[0] > into[2] || into[1] > into[3] {
			return fmt.Errorf("a minimum is above its maximum; the order is %s", shape)
		}
		return nil
	},
}

// points gives nil for an empty list, and for the word "random", which says the same.
var points = form[[][2]int32]{
	schema: schema{"type": "array", "items": coordinatesSchema(2)},
	read: func(n node, into *[][2]int32) error {
		if n.kind != kindList && Fold(n.text) != "random" {
			return fmt.Errorf("%s is not a list such as [[0, 0], [500, 0]]", n)
		}
		*into = nil
		for i, item := range n.items {
			var point [2]int32
			if err := readCoordinates(item, point[:], "[x, y]"); err != nil {
				return fmt.Errorf("entry %d: %w", i+1, err)
			}
			*into = append(*into, point)
		}
		return nil
	},
}

func readUserID(n node, into *string) error {
	id, err := uuid.FromString(Fold(n.text))
	if err != nil || n.kind != kindString {
		return fmt.Errorf("%s is not a user id; use the account's UUID", n)
	}
	*into = id.String()
	return nil
}

// userIDs gives a sorted set, in the lower case that Nakama writes ids in.
var userIDs = form[[]string]{
	schema: schema{"type": "array", "maxItems": maxWorldPlayers, "items": schema{"type": "string", "format": "uuid"}},
	read: func(n node, into *[]string) error {
		if n.kind != kindList {
			return fmt.Errorf("%s is not a list of user ids", n)
		}
		if len(n.items) > maxWorldPlayers {
			return fmt.Errorf("%d user ids are too many; the limit is %d", len(n.items), maxWorldPlayers)
		}
		var ids []string
		for i, item := range n.items {
			var id string
			if err := readUserID(item, &id); err != nil {
				return fmt.Errorf("entry %d: %w", i+1, err)
			}
			ids = append(ids, id)
		}
		slices.Sort(ids)
		*into = slices.Compact(ids)
		return nil
	},
}

// tagPatch merges into the tags that are there. Null removes one tag, or in place of the object, all.
var tagPatch = form[map[string]string]{
	schema: schema{"type": "object", "additionalProperties": schema{"type": []string{"string", "null"}}},
	read: func(n node, into *map[string]string) error {
		if n.kind == kindNull {
			clear(*into)
		} else if n.kind != kindObject {
			return fmt.Errorf(`%s is not an object such as {"map": "dust"}`, n)
		}
		seen := map[string]bool{}
		for _, tag := range n.members {
			switch {
			case seen[tag.key]:
				return fmt.Errorf("%s is given twice", Quote(tag.key))
			case !storable(tag.key) || !storable(tag.value.text):
				return fmt.Errorf("%s holds a NUL or a broken character; use valid UTF-8", Quote(tag.key))
			case tag.value.kind == kindNull:
				delete(*into, tag.key)
			case tag.value.kind == kindString:
				(*into)[tag.key] = tag.value.text
			default:
				return fmt.Errorf("%s is %s, but a tag is a string; put it in quotes", Quote(tag.key), tag.value)
			}
			seen[tag.key] = true
		}
		return nil
	},
}

// storable reports whether PostgreSQL and protobuf both take the text.
func storable(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }
