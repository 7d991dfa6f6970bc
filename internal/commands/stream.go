package commands

import (
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/clients"
	"github.com/douki/douki/wire"
)

const (
	// memory is how long a stream outlasts its last command. It is twice as long as a client relies on.
	memory        = 2 * wire.CommandMemory
	sweepInterval = time.Minute
	// maxStreams is how many of a user's are remembered. Each start of their game makes a new one.
	maxStreams = 8
	// maxKeptBytes bounds the replies that one stream keeps whole. Of older ones it keeps only that they ran.
	maxKeptBytes = 64 << 10
)

// caller is what is remembered of one user's commands. It outlasts their seat, so that a new one resets nothing.
type caller struct {
	readyAt map[string]time.Duration // By command.
	streams []*stream                // Oldest first.
}

// stream is the numbered commands of one client, over any number of sockets.
type stream struct {
	token string
	// taken is the last seq that was taken, and last the last that has a reply. They differ while remote rules are asked.
	taken, last uint32
	// replies are those that the client may lack, in order.
	replies  []*wire.Reply
	forgetAt time.Duration
}

func (d *Desk) callerOf(userID string) *caller {
	if d.callers[userID] == nil {
		d.callers[userID] = &caller{readyAt: map[string]time.Duration{}}
	}
	return d.callers[userID]
}

func (c *caller) waitFor(command string, now time.Duration) time.Duration {
	if c == nil {
		return 0
	}
	return c.readyAt[command] - now
}

func (c *caller) find(token string) *stream {
	if c != nil {
		if i := slices.IndexFunc(c.streams, func(s *stream) bool { return s.token == token }); i >= 0 {
			return c.streams[i]
		}
	}
	return nil
}

func (c *caller) streamOf(token string, now time.Duration) *stream {
	s := c.find(token)
	if s == nil {
		for _, older := range c.streams {
			older.trim(maxSavedBytes)
		}
		s = &stream{token: token}
		c.streams = append(slices.Delete(c.streams, 0, max(0, len(c.streams)+1-maxStreams)), s)
	}
	s.forgetAt = now + memory
	return s
}

// take reports whether a command is the next. For one that has been answered before, it gives that reply.
// One after a gap is dropped, and its client sends both again.
func (s *stream) take(seq, answered uint32) (isNext bool, repeat *wire.Reply) {
	// What the client has been answered never runs again, even if a resume has undone it.
	s.taken, s.last = max(s.taken, answered), max(s.last, answered)
	s.replies = slices.DeleteFunc(s.replies, func(r *wire.Reply) bool { return r.GetSeq() <= answered })
	if seq > answered && seq == s.taken+1 && seq-answered <= wire.MaxOpenCommands {
		s.taken = seq
		return true, nil
	}
	if i := slices.IndexFunc(s.replies, func(r *wire.Reply) bool { return r.GetSeq() == seq }); i >= 0 {
		return false, s.replies[i]
	}
	return false, nil
}

func (s *stream) keep(reply *wire.Reply) {
	kept := proto.CloneOf(reply) // The rules may use their buffer again.
	s.last, s.replies = max(s.last, reply.GetSeq()), append(s.replies, kept)
	s.trim(maxKeptBytes)
}

// trim keeps whole the newest replies that fit.
func (s *stream) trim(room int) {
	for i, reply := range slices.Backward(s.replies) {
		if size := len(reply.Data); size > room {
			s.replies[i] = lost(reply, "the command ran, and its reply was too large to keep")
		} else {
			room -= size
		}
	}
}

// Last is the last seq of a client's stream that has been taken in this match as it now stands, or nil if it asked for none.
func (d *Desk) Last(c *clients.Client) *uint32 {
	if c.Terms.Commands == "" {
		return nil
	}
	if s := d.callers[c.UserID].find(c.Terms.Commands); s != nil {
		return new(s.taken)
	}
	return new(uint32)
}

// Expire forgets the cooldowns that are over, and the streams on which no client relies any more.
func (d *Desk) Expire(now time.Duration) {
	if now < d.sweepAt {
		return
	}
	d.sweepAt = now + sweepInterval
	maps.DeleteFunc(d.callers, func(_ string, c *caller) bool {
		maps.DeleteFunc(c.readyAt, func(_ string, at time.Duration) bool { return at <= now })
		c.streams = slices.DeleteFunc(c.streams, func(s *stream) bool { return s.forgetAt <= now })
		return len(c.readyAt)+len(c.streams) == 0
	})
}
