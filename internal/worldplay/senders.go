package worldplay

import (
	"maps"
	"time"

	"github.com/douki/douki/internal/limit"
	"github.com/douki/douki/wire"
)

// burstSeconds is how many seconds' worth of bytes a player may send at once.
const burstSeconds = 4

// senders bounds the bytes that each player can have passed on. It goes by user, so that a new socket or seat brings no new burst.
type senders struct {
	rate   limit.Rate // A token is a byte.
	byUser map[string]limit.Bucket
}

func newSenders(bytesPerSecond int) senders {
	return senders{limit.Rate{Burst: burstSeconds * bytesPerSecond, Interval: time.Second / time.Duration(bytesPerSecond)}, map[string]limit.Bucket{}}
}

func (s *senders) charge(userID string, bytes int, now time.Duration) *wire.Refusal {
	if bytes == 0 {
		return nil
	}
	bucket := s.byUser[userID]
	if bucket.Wait(s.rate, bytes, now) > 0 {
		return wire.Refuse(wire.RateLimited, "more than %d KB a second of events, commands and hits' data; the excess is dropped", s.rate.Burst/burstSeconds>>10)
	}
	bucket.Owe(s.rate, bytes, now)
	s.byUser[userID] = bucket
	return nil
}

// forgetIdle keeps the map as small as the number of recent senders.
func (s *senders) forgetIdle(now time.Duration) {
	maps.DeleteFunc(s.byUser, func(_ string, bucket limit.Bucket) bool { return bucket.IsFull(now) })
}
