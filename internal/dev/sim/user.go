package sim

import (
	"strconv"
	"time"

	"github.com/douki/douki/wire"
)

// user is a virtual client, which outlasts its sockets.
type user struct {
	id        string
	spectator bool
	// A liar reports false checksums, snapshots and results.
	liar bool

	socket   *socket
	returnAt time.Duration
	finished bool
	banned   bool

	next     uint32 // The first turn that it lacks.
	reported uint32 // The last turn for which it sent a checksum.
	draws    uint32
}

// session is what a user knows through one socket, which is later than the server said it.
type session struct {
	acks, started, voted   bool
	behind                 bool
	sentThrough            uint32
	actAt, retryAt         time.Duration
	silentUntil, readyFrom time.Duration
}

// live lets a user read what has arrived and, once a tick, act.
func (s *sim) live(u *user) {
	k := u.socket
	if k == nil {
		if !u.finished && s.now >= u.returnAt {
			s.join(u)
		}
		return
	}
	for p, arrived := k.down.take(s.now); arrived; p, arrived = k.down.take(s.now) {
		s.hear(k, p)
	}
	switch {
	case k.closed && len(k.down.packets) == 0:
		s.hangUp(u)
	case s.now < k.silentUntil:
	case k.started && !u.spectator:
		s.play(k)
	case k.readyFrom != 0 && (s.now >= k.readyFrom || !s.stormy):
		k.readyFrom = 0
		s.send(k, wire.OpReady, &wire.Ready{})
	}
}

func (s *sim) join(u *user) {
	k := &socket{id: len(s.opened), user: u, openedAt: s.now, encoding: pick(s.dice, wire.Protobuf, wire.Protobuf, wire.JSON)}
	if s.oneIn(4) || s.bulky && u.next > 50 {
		u.next = 1 // The game was started afresh.
	}
	k.acks, k.watch = s.oneIn(2), newWatch(u.next, s.oneIn(2), s.now)
	metadata := map[string]string{
		"packed":   pick(s.dice, "false", "true"),
		"encoding": k.encoding.String(), "from_turn": strconv.Itoa(int(u.next)),
		"acks": strconv.FormatBool(k.acks), "snapshot": strconv.FormatBool(k.mayGetSnapshot),
	}
	if u.spectator {
		metadata["role"] = "spectator"
	}
	mistaken := s.stormy && s.oneIn(15)
	if mistaken {
		metadata[pick(s.dice, "encoding", "role", "from_turn")] = pick(s.dice, "0", "-1", "xml", "99999")
	}
	var refusal *wire.Refusal
	s.do(func() { k.client, refusal = s.room.Admit(u.id, u.id, metadata) })
	s.checkJoin(u, mistaken, refusal)
	if refusal != nil {
		u.returnAt = s.now + s.upTo(min(20*s.tick(), 2*time.Second))
		return
	}
	s.connect(k)
}

func (s *sim) connect(k *socket) {
	s.reach("join in " + k.encoding.String())
	k.client.Socket, k.user.socket = k.id, k
	s.opened, s.sockets = append(s.opened, k), append(s.sockets, k)
	if s.stormy {
		k.up.delay, k.down.delay = s.upTo(pick(s.dice, 0, s.tick(), 4*s.tick())), s.upTo(pick(s.dice, 0, s.tick(), 4*s.tick()))
	}
}

// hangUp closes a user's socket, if there is one. They come back a little later.
func (s *sim) hangUp(u *user) bool {
	k := u.socket
	if k == nil {
		return false
	}
	k.closesAt = s.now + k.up.delay + 1
	u.socket, u.returnAt = nil, s.now
	if s.stormy {
		u.returnAt += s.upTo(pick(s.dice, 0, 3*s.tick(), 20*s.tick()))
	}
	return true
}

func (s *sim) hear(k *socket, p packet) {
	switch m := p.message.(type) {
	case *wire.Welcome:
		k.behind = m.Turn >= k.user.next
		if s.config.WaitReady && m.Slot != 0 {
			k.readyFrom = s.now + s.upTo(pick(s.dice, 3*s.tick(), 3*s.tick(), 3*s.tick(), 5*time.Minute))
		}
	case *wire.Start:
		k.started, k.readyFrom = true, 0
	case *wire.Turns:
		s.hearTurns(k, m)
	case *wire.Snapshot:
		if int(m.Offset)+len(m.Data) == int(m.Size) {
			k.user.next, k.behind = m.Turn+1, false
		}
	case *wire.SnapshotWanted:
		s.upload(k, m.Turn)
	case *wire.End:
		k.started, k.user.finished = false, k.user.finished || len(m.Secret) > 0
	}
}

func (s *sim) hearTurns(k *socket, batch *wire.Turns) {
	const reportedPerBatch = 3
	u := k.user
	for _, turn := range batch.Turns[max(0, len(batch.Turns)-reportedPerBatch):] {
		if u.next = turn.Turn + 1; turn.Turn > u.reported && !u.spectator {
			u.reported = turn.Turn
			s.report(k, turn.Turn)
		}
	}
	k.retryAt, k.behind = s.now+retryWait, batch.Behind > 0
	if k.acks && batch.Behind > 0 {
		s.send(k, wire.OpAck, &wire.Ack{Turn: u.next - 1})
	}
}
