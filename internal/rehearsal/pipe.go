package rehearsal

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/internal/workers"
)

// pipe is a workers.Socket on which each message follows its length.
type pipe struct {
	in  io.Reader
	out io.Writer
}

func (p *pipe) Read() ([]byte, error) {
	var size uint32
	if err := binary.Read(p.in, binary.LittleEndian, &size); err != nil {
		return nil, err
	}
	if size > workers.MaxMessageBytes {
		return nil, fmt.Errorf("a message has %d bytes; at most %d fit", size, workers.MaxMessageBytes)
	}
	data := make([]byte, size)
	_, err := io.ReadFull(p.in, data)
	return data, err
}

func (p *pipe) Write(data []byte) error {
	_, err := p.out.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(data))), data...))
	return err
}

// Close leaves that to the end of the process.
func (*pipe) Close() error { return nil }

// noStore publishes nothing, so a hub needs only one of its methods.
type noStore struct{ workers.Store }

func (noStore) RegisterGame(context.Context, string, string, []byte) error { return nil }

// silence is the log, since the test is told of all that goes wrong.
type silence struct{}

func (silence) Info(string, ...any)                 {}
func (silence) Warn(string, ...any)                 {}
func (silence) Error(string, ...any)                {}
func (silence) With(telemetry.Fields) telemetry.Log { return silence{} }
