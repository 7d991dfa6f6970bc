package world

import (
	"slices"

	"github.com/douki/douki/wire"
)

// maxBatchBytes bounds the notices in one World. The rest follow as messages, so that a flood still shows as congestion.
const maxBatchBytes = 32 << 10

// post is what one viewer's next World carries besides their view.
type post struct {
	batches bool // It takes notices.
	notices []*notice
	bytes   int
	// Where state is declared, these are the player's entity, and the private state that their client has.
	owner        *entity
	knownPrivate []byte

	// Each is nil unless it has changed.
	privateState   *[]byte
	speed          *int32
	following      *wire.Slot
	radius         *int32
	dash           *dash
	opened, closed []uint32
}

func (p *post) isEmpty() bool { return len(p.notices) == 0 && !p.isPersonal() }

func (p *post) isPersonal() bool {
	return p.privateState != nil || p.speed != nil || p.following != nil || p.radius != nil || p.dash != nil || len(p.opened)+len(p.closed) > 0
}

func (p *post) equals(q *post) bool {
	return !p.isPersonal() && !q.isPersonal() && slices.Equal(p.notices, q.notices)
}

// add reports whether the notice will ride in the World. Once one has not, no later one does.
func (p *post) add(n *notice) bool {
	if !p.batches {
		return false
	}
	const framingBytes = 4
	// A declared event has its JSON already, and that is the longer form.
	if p.bytes += framingBytes + max(len(n.Encode(wire.Protobuf)), len(n.encoded[wire.JSON])); p.bytes > maxBatchBytes {
		return false
	}
	p.notices = append(p.notices, n)
	return true
}

// reset does nothing to nil.
func (p *post) reset() {
	if p == nil {
		return
	}
	if p.privateState != nil {
		p.knownPrivate = *p.privateState
	}
	*p = post{batches: p.batches, notices: emptied(p.notices), owner: p.owner, knownPrivate: p.knownPrivate}
}

// private gives the new private state, whole or as a delta.
func (p *post) private(deltas bool) []byte {
	if deltas {
		return p.owner.fields.declaration.AppendDelta(nil, p.knownPrivate, *p.privateState)
	}
	return *p.privateState
}

// verdictPlaces keeps the order between the two lists. It is nil if either is empty.
func (p *post) verdictPlaces() (places []uint32) {
	var events uint32
	for _, n := range p.notices {
		if n.op == wire.OpEvent {
			events++
		} else {
			places = append(places, events)
		}
	}
	if events == 0 {
		return nil
	}
	return places
}
