package bench

import (
	"context"
	"net"
	"os"
	"os/exec"

	"github.com/douki/douki/internal/dev/bench/bare"
	"github.com/douki/douki/internal/load"
)

// BareLoop is the argument with which the benchmark runs its own program again, which must then call ServeBare.
const BareLoop = "bare-loop"

// ServeBare runs the bare loop, until the process ends.
func ServeBare() error { return bare.Serve(lMatches*lPlayers, lTickRate) }

// bareSide exchanges L's datagrams with the loop of package bare.
func bareSide() *side {
	return &side{name: "bare_loop", baseline: true, tickRate: lTickRate, plan: load.Plan{Matches: lMatches, Players: lPlayers}, rival: &rival{
		command: func(ctx context.Context) (*exec.Cmd, error) {
			self, err := os.Executable()
			return exec.CommandContext(ctx, self, BareLoop), err
		},
		join: func(_ context.Context, address string, player int) (rivalBot, error) {
			conn, err := net.Dial("udp", address)
			return &bareBot{Conn: conn, end: bare.NewEnd(player)}, err
		},
	}}
}

type bareBot struct {
	net.Conn
	end     *bare.End
	in, out [bare.MaxDatagramBytes]byte
}

func (b *bareBot) act() error {
	_, err := b.Write(b.end.AppendInput(b.out[:0]))
	return err
}

func (b *bareBot) hear() (int, error) {
	size, err := b.Read(b.in[:])
	if err != nil {
		return 0, err
	}
	turn, err := b.end.OpenTurn(b.in[:size])
	return len(turn), err
}
