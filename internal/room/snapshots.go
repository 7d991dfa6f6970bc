package room

import (
	"crypto/sha256"
	"slices"
	"time"

	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

const (
	// maxVouchesPerSeat is also how many saved states a client keeps.
	maxVouchesPerSeat = 4
	// An upload gets uploadGrace, and more as it goes on, so that a trickle cannot hold the place for ever.
	uploadGrace             = 5 * time.Second
	minUploadBytesPerSecond = 10_000
)

// claim is what a player says that the game's state was after a turn.
type claim struct {
	turn lockstep.Turn
	hash [sha256.Size]byte
	size uint32
}

// snapshot is a state that a majority vouched for. The zero one means "begin again from Start".
type snapshot struct {
	claim
	data []byte
}

// vouches is one player's latest claims.
type vouches struct {
	claims []claim
	// lastFailed is the latest turn that the player was asked for and did not deliver.
	lastFailed lockstep.Turn
}

type snapshots struct {
	// agreed holds the latest, and before it the latest that delayed spectators may have.
	agreed []*snapshot
	upload *upload
	// worthALook is set when an upload may have become possible.
	worthALook bool
}

type upload struct {
	snapshot
	from             *Client
	asked, lastHeard time.Duration
}

func (u *upload) hasFailed(now time.Duration) bool {
	earned := time.Duration(len(u.data)) * time.Second / minUploadBytesPerSecond
	return u.from.state == gone || now-u.lastHeard >= uploadGrace || now-u.asked >= uploadGrace+earned
}

// snapshotFor returns the latest agreed state that a client may see.
func (r *Room) snapshotFor(c *Client) *snapshot {
	if r.turns != nil {
		for _, s := range slices.Backward(r.turns.snapshots.agreed) {
			if s.turn <= r.horizon(c) {
				return s
			}
		}
	}
	return &snapshot{claim: claim{hash: sha256.Sum256(nil)}}
}

func (r *Room) snapshot(c *Client, part *wire.Snapshot) *wire.Refusal {
	if refusal := checkSnapshotShape(part); refusal != nil {
		return refusal
	}
	said := claim{lockstep.Turn(part.Turn), [sha256.Size]byte(part.Hash), part.Size}
	if len(part.Data) > 0 {
		return r.takePart(c, said, part)
	}
	if refusal := r.checkReportedTurn(part.Turn); refusal != nil {
		return refusal
	}
	v := &c.seat.snapshots
	v.claims = append(slices.DeleteFunc(v.claims, func(old claim) bool { return old.turn == said.turn }), said)
	v.claims = slices.Delete(v.claims, 0, max(0, len(v.claims)-maxVouchesPerSeat))
	r.turns.snapshots.worthALook = true
	return nil
}

func checkSnapshotShape(part *wire.Snapshot) *wire.Refusal {
	switch {
	case part.Size > wire.MaxSnapshotBytes:
		return wire.Refuse(wire.TooLarge, "size is %d; a snapshot holds at most %d bytes", part.Size, wire.MaxSnapshotBytes)
	case len(part.Data) > wire.MaxSnapshotPartBytes:
		return wire.Refuse(wire.TooLarge, "%d bytes of data; a part holds at most %d", len(part.Data), wire.MaxSnapshotPartBytes)
	case len(part.Hash) != sha256.Size || part.Size == 0:
		return wire.Refuse(wire.Malformed, "a snapshot needs its size and a SHA-256 hash of %d bytes", sha256.Size)
	}
	return nil
}

func (r *Room) takePart(c *Client, said claim, part *wire.Snapshot) *wire.Refusal {
	u := r.turns.snapshots.upload
	if u == nil || u.from != c || u.claim != said {
		return wire.Refuse(wire.NotAllowed, "the server is not asking this player for that snapshot")
	}
	if int(part.Offset) != len(u.data) || len(u.data)+len(part.Data) > int(u.size) {
		return wire.Refuse(wire.Malformed, "the next part begins at offset %d and ends by %d", len(u.data), u.size)
	}
	u.data, u.lastHeard = append(u.data, part.Data...), r.now
	if len(u.data) < int(u.size) {
		return nil
	}
	if sha256.Sum256(u.data) != u.hash {
		r.failUpload()
		return wire.Refuse(wire.Malformed, "the snapshot's data does not have its hash")
	}
	r.keepSnapshot(&snapshot{u.claim, u.data})
	return nil
}

func (r *Room) keepSnapshot(latest *snapshot) {
	s := &r.turns.snapshots
	var kept []*snapshot
	for _, old := range slices.Backward(s.agreed) {
		// The oldest stays even if it is still too new for spectators, or none would ever be old enough.
		if latest.turn > r.spectatorHorizon() && (old.turn <= r.spectatorHorizon() || old == s.agreed[0]) {
			kept = append(kept, old)
			break
		}
	}
	s.agreed, s.upload, s.worthALook = append(kept, latest), nil, true
}

func (r *Room) failUpload() {
	s := &r.turns.snapshots
	s.upload.from.seat.snapshots.lastFailed = s.upload.turn
	s.upload, s.worthALook = nil, true
}

// collectSnapshot asks one player for the newest state that a majority has vouched for.
func (r *Room) collectSnapshot() {
	s := &r.turns.snapshots
	if s.upload != nil && s.upload.hasFailed(r.now) {
		r.failUpload()
	}
	if s.upload != nil || !s.worthALook {
		return
	}
	s.worthALook = false
	if wanted, from := r.chooseUpload(); from != nil {
		s.upload = &upload{snapshot: snapshot{claim: wanted}, from: from.client, asked: r.now, lastHeard: r.now}
		r.send(wire.OpSnapshotWanted, from.client, wire.PayloadOf(&wire.SnapshotWanted{Turn: uint32(wanted.turn)}))
	}
}

func (r *Room) chooseUpload() (wanted claim, from *seat) {
	counts := map[claim]int{}
	for _, s := range r.seats.all {
		for _, said := range s.snapshots.claims {
			counts[said]++
		}
	}
	// Two at least, or a player who is alone for a while could plant a state on whoever comes next.
	needed := max(r.members.voters(r.now)/2+1, min(2, r.Config.MaxPlayers))
	var held lockstep.Turn
	if agreed := r.turns.snapshots.agreed; len(agreed) > 0 {
		held = agreed[len(agreed)-1].turn
	}
	for _, s := range r.seats.all {
		for _, said := range s.snapshots.claims {
			usable := s.client != nil && counts[said] >= needed && said.turn > max(held, s.snapshots.lastFailed)
			better := from == nil || said.turn > wanted.turn || said == wanted && s.snapshots.lastFailed < from.snapshots.lastFailed
			if usable && better {
				wanted, from = said, s
			}
		}
	}
	return wanted, from
}
