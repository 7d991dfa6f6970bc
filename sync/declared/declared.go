// Package declared is what a game meets of its game.proto in Go, beside the types that `douki generate` writes.
package declared

// Op is a message that players send as a lockstep op.
type Op interface {
	Message
	// Op gives the bytes for a runner: the op's number, and then the message.
	Op() []byte
}

// Command is a method of one of game.proto's services.
type Command[Request, Reply Message] struct {
	Name       string
	NewRequest func() Request
	NewReply   func() Reply
}

type pointerTo[T any] interface {
	*T
	Message
}

// NewCommand is for generated code.
func NewCommand[Request, Reply any, P pointerTo[Request], Q pointerTo[Reply]](name string) Command[P, Q] {
	return Command[P, Q]{name, func() P { return new(Request) }, func() Q { return new(Reply) }}
}
