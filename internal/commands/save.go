package commands

import (
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/wire"
)

// maxSavedBytes bounds the replies of one stream that are saved whole, since that happens every second.
const maxSavedBytes = 512

// UserIDs are those whom Save may name, in order.
func (d *Desk) UserIDs() []string { return slices.Sorted(maps.Keys(d.callers)) }

// Save gives what must be committed with the rules' state, so that a command and the memory of it stand or fall together.
func (d *Desk) Save(now time.Duration) (saved []journal.Caller) {
	for _, userID := range d.UserIDs() {
		c, stored := d.callers[userID], journal.Caller{UserID: userID, CooldownSec: map[string]int64{}}
		for command, at := range c.readyAt {
			if left := int64((at - now) / time.Second); left > 0 {
				stored.CooldownSec[command] = left
			}
		}
		for _, s := range c.streams {
			stored.Streams = append(stored.Streams, s.save(now))
		}
		if len(stored.CooldownSec)+len(stored.Streams) > 0 {
			saved = append(saved, stored)
		}
	}
	return saved
}

func (s *stream) save(now time.Duration) journal.Stream {
	// In whole minutes, so that a match in which nothing happens is seldom written.
	stored := journal.Stream{Token: s.token, Last: s.last, KeepMin: int64((s.forgetAt-now)/time.Minute) + 1}
	brief := stream{replies: slices.Clone(s.replies)}
	brief.trim(maxSavedBytes)
	for _, reply := range brief.replies {
		stored.Replies = append(stored.Replies, wire.Protobuf.Marshal(reply))
	}
	return stored
}

// Load takes back what Save gave, at time 0.
func (d *Desk) Load(saved []journal.Caller) error {
	for _, stored := range saved {
		c := d.callerOf(stored.UserID)
		for command, left := range stored.CooldownSec {
			c.readyAt[command] = time.Duration(left) * time.Second
		}
		for _, from := range stored.Streams {
			s := &stream{token: from.Token, taken: from.Last, last: from.Last, forgetAt: time.Duration(from.KeepMin) * time.Minute}
			for _, data := range from.Replies {
				reply := new(wire.Reply)
				if err := proto.Unmarshal(data, reply); err != nil {
					return err
				}
				s.replies = append(s.replies, reply)
			}
			c.streams = append(c.streams, s)
		}
	}
	return nil
}
