package load

import (
	"errors"
	"fmt"
	"time"

	"github.com/heroiclabs/nakama-common/rtapi"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/link"
	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/wire"
)

func (b *bot) listen() {
	for {
		envelope, err := b.socket.ReadBytes()
		if err != nil {
			b.handle(func() error { return fmt.Errorf("the socket closed: %w", err) })
			break
		}
		b.quietTicks.Store(0)
		switch op, payload, isData := scanMatchData(envelope); {
		case !isData && !reached(b.seated):
			b.handle(func() error { return b.takeReply(envelope) })
		case op == wire.OpServerTunnel && b.link != nil:
			b.link.FromSocket(payload)
		case isData:
			b.deliver(op, payload)
		}
	}
	if b.link != nil {
		b.link.Close()
	}
}

// handle drops the bot if the step fails.
func (b *bot) handle(step func() error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := step(); err != nil {
		b.drop(err)
	}
}

// takeReply reads Nakama's answer to the join, which is all the welcome that a relayed match gives.
func (b *bot) takeReply(data []byte) error {
	var reply rtapi.Envelope
	if err := proto.Unmarshal(data, &reply); err != nil {
		return err
	}
	if refusal := reply.GetError(); refusal != nil {
		return fmt.Errorf("the join was refused: %s", refusal.Message)
	}
	if rate := b.crowd.plan.RelayRate; rate > 0 && reply.GetMatch() != nil {
		b.socket.aim(reply.GetMatch().MatchId)
		b.period = time.Second / time.Duration(rate)
		close(b.seated)
		b.start()
	}
	return nil
}

func (b *bot) deliver(op wire.Op, payload []byte) {
	t := b.crowd.tally.Load()
	t.messages.Add(1)
	t.payloadBytes.Add(int64(len(payload)))
	b.handle(func() error {
		switch op {
		case wire.OpInput: // Relayed.
			t.delivered.Add(1)
		case wire.OpTurns:
			b.takeTurns(payload)
		case wire.OpWorld:
			return b.takeWorld(payload)
		case wire.OpServerProbe:
			return decoded(payload, func(probe *wire.Probe) error { b.send(wire.OpClientProbe, probe); return nil })
		case wire.OpReply:
			return decoded(payload, b.takeReplyToCommand)
		case wire.OpCorrection:
			return decoded(payload, b.takeCorrection)
		case wire.OpWelcome:
			return decoded(payload, b.takeWelcome)
		case wire.OpTicket:
			return decoded(payload, b.takeTicket)
		case wire.OpStart:
			b.start()
		case wire.OpRefusal:
			return decoded(payload, b.takeRefusal)
		case wire.OpEnd:
			return decoded(payload, func(end *wire.End) error { return errors.New("the match ended: " + end.Reason) })
		}
		return nil
	})
}

func decoded[M any, P interface {
	*M
	proto.Message
}](payload []byte, take func(P) error) error {
	message := P(new(M))
	if err := proto.Unmarshal(payload, message); err != nil {
		return fmt.Errorf("a malformed %T: %w", message, err)
	}
	return take(message)
}

func (b *bot) takeWelcome(welcome *wire.Welcome) error {
	if reached(b.seated) {
		return errors.New("a second Welcome")
	}
	c, err := config.ParseLabel(welcome.Label)
	if err != nil {
		return fmt.Errorf("the match's label: %w", err)
	}
	if players := b.crowd.plan.Players; players < c.MinPlayers {
		return fmt.Errorf("a match with this config needs %d players to start, and has %d", c.MinPlayers, players)
	}
	b.config, b.slot, b.world.entity = c, wire.Slot(welcome.Slot), welcome.Entity
	b.period = time.Second / time.Duration(c.TickRate)
	if b.crowd.plan.WebSocket && c.Lockstep != nil {
		if b.chores, err = newChores(welcome.Label, c); err != nil {
			return err
		}
	}
	close(b.seated)
	return b.begin()
}

func (b *bot) takeTicket(ticket *wire.Ticket) error {
	if b.ticket != nil {
		return errors.New("a second Ticket")
	}
	b.ticket = ticket
	return b.begin()
}

// begin waits for Welcome and for the ticket, which may come in either order.
func (b *bot) begin() (err error) {
	plan := &b.crowd.plan
	if !reached(b.seated) || b.ticket == nil && plan.WantsDatagrams() {
		return nil
	}
	var session udp.Port
	switch {
	case plan.UDP && b.ticket.Address == "":
		return errors.New("the ticket has no address, so the server's UDP path is off")
	case plan.OpenSession != nil:
		session, err = plan.OpenSession(b.ticket)
	}
	if err == nil && (session != nil || link.IsOffered(b.ticket)) {
		beneath := link.Beneath{Nodes: b.socket.nodes, Address: b.socket.nodes.Addresses()[0], Meter: meter{b.crowd}, Send: b.socket.send}
		b.link, err = link.Open(b.ticket, session, beneath, b.deliver)
	}
	if err == nil && b.config.WaitReady {
		b.send(wire.OpReady, new(wire.Ready))
	}
	return err
}

func (b *bot) start() {
	if !reached(b.seated) || reached(b.started) {
		return
	}
	close(b.started)
	if b.crowd.plan.Straggle {
		b.straggle()
	} else {
		b.crowd.running.Go(b.keepTime)
	}
}

func (b *bot) takeRefusal(refusal *wire.Refusal) error {
	switch refusal.Code {
	case wire.Lagging, wire.Stalled, wire.Replaced, wire.Removed:
		return refusal
	}
	b.refused++
	b.refusal = refusal.Error()
	return nil
}
