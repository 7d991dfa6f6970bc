package judge

import (
	"crypto/sha256"
	"slices"
	"time"

	"github.com/douki/douki/sync/lockstep"
	"github.com/douki/douki/wire"
)

// An upload gets uploadGrace, and more as it goes on, so that a trickle cannot hold the place for ever.
const (
	uploadGrace             = 5 * time.Second
	minUploadBytesPerSecond = 10_000
)

// Claim is what a player says that the game's state was after a turn.
type Claim struct {
	Turn lockstep.Turn
	Hash [sha256.Size]byte
	Size uint32
}

// ClaimOf checks the shape of a client's Snapshot message, and returns the claim that it makes.
func ClaimOf(part *wire.Snapshot) (Claim, *wire.Refusal) {
	switch {
	case part.Size > wire.MaxSnapshotBytes:
		return Claim{}, wire.Refuse(wire.TooLarge, "size is %d; a snapshot holds at most %d bytes", part.Size, wire.MaxSnapshotBytes)
	case len(part.Data) > wire.MaxSnapshotPartBytes:
		return Claim{}, wire.Refuse(wire.TooLarge, "%d bytes of data; a part holds at most %d", len(part.Data), wire.MaxSnapshotPartBytes)
	case len(part.Hash) != sha256.Size || part.Size == 0:
		return Claim{}, wire.Refuse(wire.Malformed, "a snapshot needs its size and a SHA-256 hash of %d bytes", sha256.Size)
	}
	return Claim{lockstep.Turn(part.Turn), [sha256.Size]byte(part.Hash), part.Size}, nil
}

// Snapshot is a trusted state. That of turn 0 is empty, and means "begin again from Start".
type Snapshot struct {
	Claim
	Data []byte
}

// NewSnapshot is for a state that needs no vouching.
func NewSnapshot(turn lockstep.Turn, state []byte) *Snapshot {
	return &Snapshot{Claim{turn, sha256.Sum256(state), uint32(len(state))}, state}
}

var fromStart = &Snapshot{Claim: Claim{Hash: sha256.Sum256(nil)}}

// snapshots fetches trusted states from the players, one upload at a time, and keeps them.
type snapshots struct {
	// kept holds the latest, and before it the latest that delayed spectators may have.
	kept   []*Snapshot
	upload *upload
	// lastFailed is the latest turn that each player was asked for and did not deliver.
	lastFailed     map[wire.Slot]lockstep.Turn
	uploadPossible bool
}

type upload struct {
	Offer
	data             []byte
	asked, lastHeard time.Duration
}

func (u *upload) isOverdue(now time.Duration) bool {
	earned := time.Duration(len(u.data)) * time.Second / minUploadBytesPerSecond
	return now-u.lastHeard >= uploadGrace || now-u.asked >= uploadGrace+earned
}

func (s *snapshots) latest(horizon lockstep.Turn) *Snapshot {
	for _, snapshot := range slices.Backward(s.kept) {
		if snapshot.Turn <= horizon {
			return snapshot
		}
	}
	return fromStart
}

func (s *snapshots) latestTurn() lockstep.Turn {
	if len(s.kept) == 0 {
		return 0
	}
	return s.kept[len(s.kept)-1].Turn
}

// needsOffers gives up on an upload that is overdue, and reports whether a new one may be possible.
func (s *snapshots) needsOffers(now time.Duration) bool {
	if s.upload != nil && s.upload.isOverdue(now) {
		s.abort(s.upload.From)
	}
	return s.upload == nil && s.uploadPossible
}

// choose begins the upload of the newest offer, from the player whose last failure is the oldest.
func (s *snapshots) choose(offers []Offer, now time.Duration) (best Offer, found bool) {
	s.uploadPossible = false
	for _, offer := range offers {
		usable := offer.Turn > max(s.latestTurn(), s.lastFailed[offer.From])
		better := offer.Turn > best.Turn || offer.Claim == best.Claim && s.lastFailed[offer.From] < s.lastFailed[best.From]
		if usable && better {
			best, found = offer, true
		}
	}
	if found {
		s.upload = &upload{Offer: best, asked: now, lastHeard: now}
	}
	return best, found
}

func (s *snapshots) take(from Offer, part *wire.Snapshot, spectatorHorizon lockstep.Turn, now time.Duration) *wire.Refusal {
	u := s.upload
	if u == nil || u.Offer != from {
		return wire.Refuse(wire.NotAllowed, "the server is not asking this player for that snapshot")
	}
	if int(part.Offset) != len(u.data) || len(u.data)+len(part.Data) > int(u.Size) {
		return wire.Refuse(wire.Malformed, "the next part begins at offset %d and ends by %d", len(u.data), u.Size)
	}
	u.data, u.lastHeard = append(u.data, part.Data...), now
	if len(u.data) < int(u.Size) {
		return nil
	}
	if sha256.Sum256(u.data) != u.Hash {
		s.abort(u.From)
		return wire.Refuse(wire.Malformed, "the snapshot's data does not have its hash")
	}
	s.keep(&Snapshot{u.Claim, u.data}, spectatorHorizon)
	return nil
}

func (s *snapshots) keep(latest *Snapshot, spectatorHorizon lockstep.Turn) {
	var kept []*Snapshot
	for _, old := range slices.Backward(s.kept) {
		// The oldest stays even if it is still too new for spectators, or none would ever be old enough.
		if latest.Turn > spectatorHorizon && (old.Turn <= spectatorHorizon || old == s.kept[0]) {
			kept = append(kept, old)
			break
		}
	}
	s.kept, s.upload, s.uploadPossible = append(kept, latest), nil, true
}

// abort fails the upload, if it is this player's.
func (s *snapshots) abort(slot wire.Slot) {
	if s.upload != nil && s.upload.From == slot {
		s.lastFailed[slot] = s.upload.Turn
		s.upload, s.uploadPossible = nil, true
	}
}
