package sim

import (
	"slices"
	"strings"
	"time"

	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
)

// server stands in for Nakama and package match.
type server struct {
	room       *room.Room
	bootedAt   time.Duration
	passLength time.Duration
	sockets    []*socket // Those that the server holds, oldest first.
	opened     []*socket // All there ever were, by id.
	// sealed is the last turn that takes no more input, and visible the last that may be shown.
	sealed, visible uint32
	worldTick       uint32
	// over is set once the match has stopped and cannot be resumed.
	over bool
}

func (s *sim) boot(r *room.Room) {
	s.room, s.bootedAt, s.worldTick = r, s.now, 0
	s.passLength = time.Second / time.Duration(room.LoopRate(s.config))
	s.sealed, s.visible = s.database.lastTurn, s.database.lastTurn
	s.reopenLedger()
	s.ballots.restart()
	s.checksums = checksums{byTurn: map[uint32][]checksum{}}
	s.do(func() {})
}

// do takes one step on the room, and carries out and checks all that comes of it.
func (s *sim) do(step func()) {
	s.room.SetTime(s.now - s.bootedAt)
	step()
	s.checkEnding()
	out := s.room.Drain()
	for _, record := range out.Records {
		s.store(record)
	}
	for _, message := range out.Messages {
		s.deliver(message)
	}
	for _, client := range out.Removed {
		s.kick(s.socketOf(&client.Recipient))
	}
}

func (s *sim) socketOf(to *delivery.Recipient) *socket { return s.opened[to.Socket.(int)] }

func (s *sim) deliver(out delivery.Message) {
	if len(out.To) == 0 {
		s.fail("well formed", "op code %d has no audience, which Nakama reads as everyone", out.Op)
	}
	encoding := s.socketOf(out.To[0]).encoding
	message, err := out.Decode()
	if err != nil {
		s.fail("well formed", "%v", err)
	}
	if refusal, ok := message.(*wire.Refusal); ok && strings.Contains(refusal.Message, "share of the turn log") {
		s.reach("share used up")
	}
	for _, client := range out.To {
		k := s.socketOf(client)
		s.record(k, "<-", out.Op, out.Data)
		if k.encoding != encoding {
			s.fail("well formed", "%v gets op code %d in %v", k, out.Op, encoding)
		}
		s.observe(k, message, len(out.Data))
		k.down.put(s.now, packet{op: out.Op, message: message})
	}
}

func (s *sim) kick(k *socket) {
	lostItsPlace := !k.welcomed && (k.user.banned || s.now-k.openedAt >= holdTime)
	if !k.toldToGo && !lostItsPlace {
		s.fail("removal", "%v is removed without being told why", k)
	}
	s.close(k)
}

func (s *sim) close(k *socket) {
	k.closed = true
	if k.isPlaying() {
		s.history.departures[k.slot]++
	}
	s.sockets = slices.DeleteFunc(slices.Clone(s.sockets), func(other *socket) bool { return other == k })
}

// pass is one MatchLoop, and the calls that Nakama and storage make before it.
func (s *sim) pass() {
	s.commit()
	for _, k := range s.sockets {
		s.serve(k)
	}
	sealed, sockets := s.sealed, len(s.sockets)
	var report room.Report
	s.do(func() {
		alarms := s.room.View().Counts().Desyncs
		s.room.Tick()
		s.checksums.firstAlarm = alarms == 0 && s.room.View().Counts().Desyncs == 1
		if report = s.room.View().Report(); !s.config.Durable {
			s.sealed, s.visible = report.Turn, report.Turn
		}
	})
	s.checkPace(s.sealed - sealed)
	// One who is removed after the world's tick stays in view until the next.
	if report.Tick != s.worldTick && len(s.sockets) == sockets {
		s.checkViews()
	}
	s.worldTick = report.Tick
	s.checkAlarm()
	s.checkLimits(report)
	if s.room.View().Done() {
		s.stop()
	}
}

func (s *sim) serve(k *socket) {
	if !k.entered && !k.closed {
		if s.stormy && s.oneIn(4) {
			return // Other joins may come between a join's two calls.
		}
		s.enter(k)
	}
	for p, arrived := k.up.take(s.now); arrived && !k.closed; p, arrived = k.up.take(s.now) {
		s.receive(k, p)
	}
	if k.closesAt != 0 && s.now >= k.closesAt && !k.closed {
		s.log("%v closes", k)
		s.close(k)
		s.do(func() { s.room.Leave(k.client) })
	}
}

func (s *sim) enter(k *socket) {
	k.entered = true
	for _, old := range s.sockets {
		if old != k && old.user == k.user && old.isPlaying() {
			k.awaitedFrom = old.awaitedFrom // A takeover leaves the waiting as it was.
		}
	}
	s.do(func() { s.room.Enter(k.client) })
}

func (s *sim) receive(k *socket, p packet) {
	s.record(k, "->", p.op, p.data)
	allowed := k.spend(s.now)
	data := slices.Clone(p.data)
	s.do(func() {
		before := s.room.View().Counts()
		s.room.Receive(k.client, room.Message{Op: p.op, Data: data})
		clear(data) // The room promises to keep no reference.
		if !s.room.View().Ended() {
			s.noteReceived(k, p, allowed, before)
		}
	})
}

// connectedPlayers gives the user in each slot that has a socket.
func (s *sim) connectedPlayers() map[uint32]string {
	players := map[uint32]string{}
	for _, k := range s.sockets {
		if k.isPlaying() {
			players[k.slot] = k.user.id
		}
	}
	return players
}

func (s *sim) spectators() (count int) {
	for _, k := range s.sockets {
		if k.welcomed && k.slot == 0 && !k.toldToGo {
			count++
		}
	}
	return count
}

func isRemoval(code string) bool {
	return code == wire.Lagging || code == wire.Stalled || code == wire.Replaced || code == wire.Removed
}
