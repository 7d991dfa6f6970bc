package client

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/douki/douki/wire"
)

// uploadInterval spaces a snapshot's parts, so that they fit beside 60 inputs a second.
const uploadInterval = 30 * time.Millisecond

// assembly joins the parts of a snapshot.
type assembly struct {
	first *wire.Snapshot
	state []byte
}

// add gives the snapshot once it is whole.
func (a *assembly) add(part *wire.Snapshot) (*Snapshot, error) {
	first, state := a.first, a.state
	*a = assembly{}
	if part.Turn == 0 {
		return &Snapshot{}, nil
	}
	if part.Offset == 0 {
		first, state = part, nil
	}
	switch {
	case first == nil || part.Turn != first.Turn || part.Offset != uint32(len(state)):
		return nil, fmt.Errorf("snapshot of turn %d: a part at offset %d is out of order", part.Turn, part.Offset)
	case first.Size > wire.MaxSnapshotBytes || len(state)+len(part.Data) > int(first.Size):
		return nil, fmt.Errorf("snapshot of turn %d: longer than it says or than %d bytes", part.Turn, wire.MaxSnapshotBytes)
	}
	if state = append(state, part.Data...); len(state) < int(first.Size) {
		*a = assembly{first, state}
		return nil, nil
	}
	if hash := sha256.Sum256(state); !bytes.Equal(hash[:], first.Hash) {
		return nil, fmt.Errorf("snapshot of turn %d: the state does not match its hash", part.Turn)
	}
	return &Snapshot{Turn: first.Turn, State: state}, nil
}

// upload cuts a state into parts.
type upload struct {
	Snapshot
	hash   [sha256.Size]byte
	offset int
	desync *bool
}

func newUpload(snapshot Snapshot) (upload, error) {
	if size := len(snapshot.State); size == 0 || size > wire.MaxSnapshotBytes {
		return upload{}, fmt.Errorf("the state after turn %d is %d bytes; a snapshot holds 1 to %d",
			snapshot.Turn, size, wire.MaxSnapshotBytes)
	}
	return upload{Snapshot: snapshot, hash: sha256.Sum256(snapshot.State)}, nil
}

func newEvidence(snapshot Snapshot) (upload, error) {
	u, err := newUpload(snapshot)
	u.desync = new(true)
	return u, err
}

func (u *upload) voucher() *wire.Snapshot {
	return &wire.Snapshot{Turn: u.Turn, Hash: u.hash[:], Size: uint32(len(u.State)), Desync: u.desync}
}

func (u *upload) done() bool { return u.offset == len(u.State) }

func (u *upload) nextPart() *wire.Snapshot {
	end := min(u.offset+wire.MaxSnapshotPartBytes, len(u.State))
	part := u.voucher()
	part.Offset, part.Data = uint32(u.offset), u.State[u.offset:end]
	u.offset = end
	return part
}

// Vouch tells the server the hash of the game's state after a turn. A [Runner] does this itself.
func (m *Match) Vouch(snapshot Snapshot) error {
	u, err := newUpload(snapshot)
	if err != nil {
		return err
	}
	return m.Send(u.voucher())
}

// Upload answers wire.SnapshotWanted. It blocks, sending about 65 KB a second, so call it from
// a goroutine of its own. A [Runner] does this itself.
func (m *Match) Upload(ctx context.Context, snapshot Snapshot) error {
	u, err := newUpload(snapshot)
	if err != nil {
		return err
	}
	return m.sendParts(ctx, u)
}

func (m *Match) sendParts(ctx context.Context, u upload) (err error) {
	for err == nil {
		if err = m.Send(u.nextPart()); err != nil || u.done() {
			break
		}
		err = sleep(ctx, uploadInterval)
	}
	return err
}
