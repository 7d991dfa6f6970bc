package room_test

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/delivery"
	"github.com/douki/douki/internal/room"
	"github.com/douki/douki/wire"
)

// transcript is what clients heard, in words. It keeps the turns too.
type transcript struct {
	lines []line
	turns map[string][]*wire.Turn
}

// line is one message. A run of empty turns for one audience folds into one.
type line struct {
	to, text    string
	first, last uint32
}

func (s *transcript) record(t testing.TB, out room.Output) {
	for _, sent := range out.Messages {
		message, err := sent.Decode()
		if err != nil {
			t.Fatal(err)
		}
		if batch, ok := message.(*wire.Turns); ok {
			s.recordTurns(sent.To, batch.Turns)
		} else {
			s.lines = append(s.lines, line{to: names(sent.To), text: describe(message)})
		}
	}
	for _, c := range out.Removed {
		s.note(fmt.Sprint(c.Socket, " is disconnected"))
	}
	for _, record := range out.Records {
		if record.End != nil && record.Call != nil {
			s.note("call " + string(record.Call))
		}
	}
	for _, e := range out.Evidence {
		s.note(fmt.Sprintf("kept: after turn %d slot %d had %q, and slot %d %q", e.Turn, e.Slot, e.State, e.Witness, e.Expected))
	}
	if out.RefereeFault != "" {
		s.note("the referee is replaced: " + out.RefereeFault)
	}
}

func (s *transcript) recordTurns(to []*delivery.Recipient, turns []*wire.Turn) {
	if s.turns == nil {
		s.turns = map[string][]*wire.Turn{}
	}
	for _, c := range to {
		s.turns[c.Socket.(string)] = append(s.turns[c.Socket.(string)], turns...)
	}
	for _, turn := range turns {
		next := line{to: names(to), text: describeTurn(turn), first: turn.Turn, last: turn.Turn}
		if open := s.lastLineTo(next.to); open != nil && open.text == "" && next.text == "" && open.last+1 == next.first {
			open.last++
		} else {
			s.lines = append(s.lines, next)
		}
	}
}

func (s *transcript) lastLineTo(to string) *line {
	for i := len(s.lines) - 1; i >= 0; i-- {
		if s.lines[i].to == to {
			return &s.lines[i]
		}
	}
	return nil
}

func (s *transcript) note(text string) { s.lines = append(s.lines, line{text: text}) }

func (s *transcript) take() (said []string) {
	for _, l := range s.lines {
		switch {
		case l.to == "":
			said = append(said, l.text)
		case l.first == 0:
			said = append(said, l.to+": "+l.text)
		case l.first == l.last:
			said = append(said, fmt.Sprintf("%s: turn %d%s", l.to, l.first, l.text))
		default:
			said = append(said, fmt.Sprintf("%s: turns %d to %d", l.to, l.first, l.last))
		}
	}
	s.lines = nil
	return said
}

func describe(message proto.Message) string {
	switch m := message.(type) {
	case *wire.Welcome:
		return fmt.Sprintf("Welcome slot %d", m.Slot)
	case *wire.Start:
		return fmt.Sprintf("Start seed %d with %s", m.Seed, players(m.Players))
	case *wire.Refusal:
		return "Refusal " + m.Code
	case *wire.Desync:
		return fmt.Sprintf("Desync turn %d slots %v", m.Turn, m.Slots)
	case *wire.Snapshot:
		return fmt.Sprintf("Snapshot turn %d %q", m.Turn, m.Data)
	case *wire.SnapshotWanted:
		return fmt.Sprintf("SnapshotWanted turn %d", m.Turn)
	case *wire.Drawn:
		return fmt.Sprintf("draw #%d for slot %d id %d", m.Index, m.Slot, m.Id)
	case *wire.End:
		text := fmt.Sprintf("End %s %q with %d bytes of secret", m.Reason, m.Result, len(m.Secret))
		for _, desync := range m.Desyncs {
			text += fmt.Sprintf(", desync at turn %d:", desync.Turn)
			for _, checksum := range desync.Checksums {
				text += fmt.Sprintf(" %d=%d", checksum.Slot, checksum.Value)
			}
		}
		return text
	case *wire.Roster:
		text := fmt.Sprintf("Roster joined %s left %v", players(m.Joined), m.Left)
		if len(m.Quit) > 0 {
			text += fmt.Sprintf(" quit %v", m.Quit)
		}
		return text
	case *wire.Lobby:
		text := "Lobby"
		for _, p := range m.Players {
			text += fmt.Sprintf(" %d=%s", p.Slot, p.UserId)
			if len(p.Pick) > 0 {
				text += fmt.Sprintf(":%.12s", p.Pick)
			}
			if p.Ready {
				text += "(ready)"
			}
		}
		return text
	case *wire.Pong:
		return fmt.Sprintf("Pong turn %d", m.Turn)
	case *wire.World:
		text := "World"
		for _, e := range m.Entered {
			text += fmt.Sprintf(", slot %d enters at %d %d", e.Slot, e.X, e.Y)
		}
		return text
	}
	return string(message.ProtoReflect().Descriptor().Name())
}

func describeTurn(turn *wire.Turn) (text string) {
	if len(turn.Left) > 0 {
		text += fmt.Sprintf(", left %v", turn.Left)
	}
	if len(turn.Quit) > 0 {
		text += fmt.Sprintf(", quit %v", turn.Quit)
	}
	if len(turn.Joined) > 0 {
		text += ", joined " + players(turn.Joined)
	}
	for _, input := range turn.Inputs {
		text += fmt.Sprintf(", slot %d %.12s", input.Slot, input.Ops)
	}
	for _, drawn := range turn.Draws {
		text += ", " + describe(drawn)
	}
	return text
}

func players(list []*wire.Player) string {
	var words []string
	for _, p := range list {
		word := fmt.Sprintf("%d=%s", p.Slot, p.UserId)
		if p.Team > 0 {
			word += fmt.Sprintf("/team%d/%s", p.Team, p.Data)
		}
		if len(p.Pick) > 0 {
			word += fmt.Sprintf(":%.12s", p.Pick)
		}
		words = append(words, word)
	}
	return fmt.Sprint(words)
}

func names(clients []*delivery.Recipient) string {
	var words []string
	for _, c := range clients {
		words = append(words, c.Socket.(string))
	}
	return strings.Join(words, ",")
}
