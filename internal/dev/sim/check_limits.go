package sim

import (
	"reflect"
	"strings"
	"time"

	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
)

const (
	// queueMessages is Nakama's default queue to one socket, which it closes when the queue overflows.
	queueMessages = 64
	// busyMessages in one pass suggest that the room may be holding more back.
	busyMessages = queueMessages / 2
	// maxMessageBytes is what fits, as base64, in the 256 KB that Nakama's .NET SDK reads.
	maxMessageBytes = 192 << 10
	// maxTurnBytes is more than any turn of these configs takes. The turn that fills the log may overshoot by it.
	maxTurnBytes = 64 << 10
	// maxUnsavedRecords is a tenth of a second of turns at the highest rate, a change of state, the start and the end.
	maxUnsavedRecords = 9
	// The room may hold roomBytes, seatBytes for each seat or spectator, and twice its log.
	roomBytes, seatBytes = 96 << 10, 32 << 10
)

// allowance is a socket's rate limit, erring towards "may be over it".
type allowance struct {
	messages float64
	asOf     time.Duration
}

func (a *allowance) spend(now time.Duration) (allowed bool) {
	left := min(wire.MaxMessagesPerSecond, a.messages+(now-a.asOf).Seconds()*wire.MaxMessagesPerSecond)
	a.messages, a.asOf = max(0, left-1), now
	return left >= 2
}

func (s *sim) checkLoad(k *socket, size int) {
	if k.sent++; k.sent > queueMessages {
		s.fail("queue of 64", "%v gets %d messages in one pass", k, k.sent)
	}
	if size > maxMessageBytes {
		s.fail("limits", "%v gets a message of %d bytes", k, size)
	}
}

// checkLimits closes a pass.
func (s *sim) checkLimits(report room.Report) {
	for _, k := range s.sockets {
		k.sent = 0
	}
	switch spectators := s.spectators(); {
	case len(report.Seats) > s.config.MaxPlayers, spectators > report.Spectators, report.Spectators > s.config.MaxSpectators:
		s.fail("limits", "%d seats, and %d spectators who count as %d", len(report.Seats), spectators, report.Spectators)
	case report.LogBytes > s.host.MaxLogBytes+maxTurnBytes, report.LogBytes >= s.host.MaxLogBytes && !s.room.View().Ended():
		s.fail("limits", "the log has %d bytes of %d", report.LogBytes, s.host.MaxLogBytes)
	case len(s.database.queue) > maxUnsavedRecords:
		s.fail("limits", "%d records wait for storage", len(s.database.queue))
	}
}

// checkHeap weighs all that the room can reach, which is too slow to do in every pass.
func (s *sim) checkHeap() {
	limit := roomBytes + seatBytes*(s.config.MaxPlayers+s.config.MaxSpectators) + 2*s.room.View().Report().LogBytes
	if size := (scale{}).weigh(reflect.ValueOf(s.room)); size > limit {
		s.fail("limits", "the room holds %d bytes; %d would do", size, limit)
	}
}

// scale remembers the pointers that it has followed.
type scale map[uintptr]bool

// weigh adds up the bytes behind a value.
func (seen scale) weigh(v reflect.Value) (size int) {
	switch v.Kind() {
	case reflect.Pointer:
		isShared := strings.HasPrefix(v.Type().Elem().PkgPath(), "google.golang.org/protobuf")
		if !v.IsNil() && !isShared && !seen[v.Pointer()] {
			seen[v.Pointer()] = true
			size = int(v.Type().Elem().Size()) + seen.weigh(v.Elem())
		}
	case reflect.Interface:
		size = seen.weigh(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			size += seen.weigh(v.Field(i))
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Slice && v.Len() > 0 { // The log's pages, which the feed reaches too.
			if seen[v.Pointer()] {
				return 0
			}
			seen[v.Pointer()] = true
		}
		size = v.Cap() * int(v.Type().Elem().Size())
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			size += seen.weigh(v.Index(i))
		}
	case reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			size += int(v.Type().Key().Size()+v.Type().Elem().Size()) + seen.weigh(entry.Value())
		}
	}
	return size
}
