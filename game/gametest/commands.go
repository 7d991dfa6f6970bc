package gametest

import (
	"github.com/douki/douki/game"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
)

// Call sends a command of game.proto, and gives its reply. The error is a game.Refusal with the text that the player is shown,
// whatever the cause. That of any other error of the rules is in Match.Faults. After SaveFirst, ticks pass until the save.
func Call[Request, Reply declared.Message](p *Player, command declared.Command[Request, Reply], request Request) (reply Reply, _ error) {
	id, before := p.nextID(), len(p.received)
	p.Send(wire.OpCommand, &wire.Command{Id: id, Name: &command.Name, Data: request.Append(nil)})
	for view := p.match.room.View(); view.HoldsReplies() && !view.Ended(); {
		p.match.Tick(1)
	}
	for _, message := range p.received[before:] {
		switch m := message.(type) {
		case *wire.Refusal:
			return reply, game.Refusal(m.Error())
		case *wire.Reply:
			if m.Error != "" {
				return reply, game.Refusal(m.Error)
			}
			reply = command.NewReply()
			return reply, reply.Decode(m.Data)
		}
	}
	return reply, game.Refusal("no answer: the player has left, has sent too much, or the match has ended")
}

// Events lists the declared events of one type that a player has had so far.
func Events[T any, P pointerTo[T]](p *Player) (events []P) {
	for _, event := range Received[*wire.Event](p) {
		if event.GetName() == P(nil).Declaration().Name {
			events = append(events, decode[T, P](event.Data))
		}
	}
	return events
}
