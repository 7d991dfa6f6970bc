package wire

import (
	"reflect"

	"google.golang.org/protobuf/proto"
)

// Op is the Nakama op code that says which message a payload holds.
type Op int64

// The op codes that a client sends.
const (
	OpInput        Op = 1
	OpReady        Op = 2
	OpChecksum     Op = 3
	OpSnapshot     Op = 4
	OpResult       Op = 5
	OpDraw         Op = 6
	OpAck          Op = 7
	OpResync       Op = 8
	OpPick         Op = 9
	OpMove         Op = 10
	OpSteer        Op = 11
	OpClientEvent  Op = 12
	OpHit          Op = 13
	OpSetState     Op = 14
	OpFollow       Op = 15
	OpQuit         Op = 16
	OpCommand      Op = 17
	OpPause        Op = 18
	OpPing         Op = 20
	OpClientTunnel Op = 21 // A link's own bytes, while they travel by Nakama's socket.
	OpClientProbe  Op = 22
	OpHangUp       Op = 23 // The client has given up Douki's socket. It has no payload.
)

// The op codes that the server sends.
const (
	OpWelcome        Op = 101
	OpStart          Op = 102
	OpTurns          Op = 103
	OpDesync         Op = 104
	OpServerSnapshot Op = 105
	OpDrawn          Op = 106
	OpEnd            Op = 107
	OpRoster         Op = 108
	OpSnapshotWanted Op = 109
	OpWorld          Op = 110
	OpCorrection     Op = 111
	OpEvent          Op = 112
	OpVerdict        Op = 113
	OpLobby          Op = 114
	OpReply          Op = 115
	OpTravel         Op = 116
	OpKillCam        Op = 118
	OpPong           Op = 120
	OpTicket         Op = 121
	OpServerTunnel   Op = 122 // A link's own bytes, while they travel by Nakama's socket.
	OpServerProbe    Op = 123
	OpRefusal        Op = 199
)

// The message that each op code holds. The tunnels hold none.
var (
	fromClient = map[Op]proto.Message{
		OpInput:       (*Input)(nil),
		OpReady:       (*Ready)(nil),
		OpChecksum:    (*Checksum)(nil),
		OpSnapshot:    (*Snapshot)(nil),
		OpResult:      (*Result)(nil),
		OpDraw:        (*Draw)(nil),
		OpAck:         (*Ack)(nil),
		OpResync:      (*Resync)(nil),
		OpPick:        (*Pick)(nil),
		OpMove:        (*Move)(nil),
		OpSteer:       (*Steer)(nil),
		OpClientEvent: (*ClientEvent)(nil),
		OpHit:         (*Hit)(nil),
		OpSetState:    (*SetState)(nil),
		OpFollow:      (*Follow)(nil),
		OpCommand:     (*Command)(nil),
		OpQuit:        (*Quit)(nil),
		OpPause:       (*Pause)(nil),
		OpPing:        (*Ping)(nil),
		OpClientProbe: (*Probe)(nil),
	}
	fromServer = map[Op]proto.Message{
		OpWelcome:        (*Welcome)(nil),
		OpStart:          (*Start)(nil),
		OpTurns:          (*Turns)(nil),
		OpDesync:         (*Desync)(nil),
		OpServerSnapshot: (*Snapshot)(nil),
		OpDrawn:          (*Drawn)(nil),
		OpEnd:            (*End)(nil),
		OpRoster:         (*Roster)(nil),
		OpSnapshotWanted: (*SnapshotWanted)(nil),
		OpWorld:          (*World)(nil),
		OpCorrection:     (*Correction)(nil),
		OpEvent:          (*Event)(nil),
		OpVerdict:        (*Verdict)(nil),
		OpLobby:          (*Lobby)(nil),
		OpReply:          (*Reply)(nil),
		OpTravel:         (*Travel)(nil),
		OpKillCam:        (*KillCam)(nil),
		OpPong:           (*Pong)(nil),
		OpTicket:         (*Ticket)(nil),
		OpServerProbe:    (*Probe)(nil),
		OpRefusal:        (*Refusal)(nil),
	}
)

var clientOps = func() map[reflect.Type]Op {
	ops := make(map[reflect.Type]Op, len(fromClient))
	for op, message := range fromClient {
		ops[reflect.TypeOf(message)] = op
	}
	return ops
}()

// ClientOp gives the op code under which a client sends a message. It reports false for any other message.
func ClientOp(message proto.Message) (Op, bool) {
	op, ok := clientOps[reflect.TypeOf(message)]
	return op, ok
}

// NewClientMessage gives an empty message for an op code that a client sends, or nil if it holds none.
func NewClientMessage(op Op) proto.Message { return newMessage(fromClient[op]) }

// NewServerMessage gives an empty message for an op code that the server sends, or nil if it holds none.
func NewServerMessage(op Op) proto.Message { return newMessage(fromServer[op]) }

func newMessage(like proto.Message) proto.Message {
	if like == nil {
		return nil
	}
	return like.ProtoReflect().New().Interface()
}
