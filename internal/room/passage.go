package room

import (
	"github.com/douki/douki/internal/rules"
	"github.com/douki/douki/wire"
)

// Resolve takes the answer to a Job.
func (r *Room) Resolve(job Job, answer Answer) {
	r.gate.take(job, answer)
	r.save()
}

// Post puts server code's message to the game's rules.
func (r *Room) Post(data []byte) ([]byte, error) { return r.scene.rules.Post(data) }

// usher carries out what the rules and the gate have decided about who is here.
func (r *Room) usher() {
	for residents := &r.scene.rules.Residents; len(residents.Removals) > 0; {
		next := residents.Removals[0]
		residents.Removals = residents.Removals[1:]
		expel(r, next)
	}
	for _, w := range r.gate.step(r.now) {
		pass(r, w.client, w.decision)
	}
}

func expel(r *Room, order rules.Removal) {
	seat, c := r.table.At(order.Slot), r.clients.bySlot[order.Slot]
	switch {
	case seat == nil:
		return
	case c == nil:
	case order.Travels:
		r.clients.forget(c)
		c.state = travelling
		r.gate.hold(c, r.now)
	default:
		r.clients.dismiss(c, 0, wire.Refuse(wire.Removed, "%s", order.Reason))
	}
	r.giveUp(seat, c)
}

func pass(r *Room, c *Client, d *Answer) {
	if c.state == gone {
		return
	}
	hasSeat := r.table.Of(c.userID) == c.seat
	switch {
	case d.Refusal != nil:
		r.clients.dismiss(c, 0, d.Refusal)
	case d.Travel != nil:
		r.out.Send(wire.OpTravel, &c.Recipient, d.Travel)
		r.clients.turnAway(c)
	case !hasSeat:
		r.clients.dismiss(c, 0, tryAgain("the seat was lost meanwhile"))
	default:
		r.scene.admit(c.seat.Who, d)
		r.Enter(c)
		return
	}
	if hasSeat && d.Refusal.GetCode() != wire.TryAgain && !c.seat.Connected() {
		r.giveUp(c.seat, nil)
	}
}
