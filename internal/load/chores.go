package load

import (
	"math/rand/v2"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/terms"
	"github.com/douki/douki/wire"
)

// agreedChecksum is every bot's, so that none is in a desync.
const agreedChecksum = 0x9e3779b9

// chores are what a runner sends besides its inputs: a ping each second, and the checksums.
type chores struct {
	ticks, pingTicks uint32
	checksumEvery    uint32 // 0 is never.
	checked          uint32
}

func newChores(label string, c config.Match) (*chores, error) {
	t, err := terms.Parse(label)
	if c.Referee != "" {
		t.ChecksumEvery = 0 // A bot has no game, so a referee would name it each time.
	}
	rate := uint32(c.TickRate)
	return &chores{ticks: rand.N(rate), pingTicks: rate, checksumEvery: t.ChecksumEvery}, err
}

// tick takes the last turn that has come.
func (c *chores) tick(seen uint32, send func(wire.Op, proto.Message)) {
	if c.ticks++; c.ticks%c.pingTicks == 0 {
		send(wire.OpPing, &wire.Ping{Id: 1<<31 | c.ticks}) // A runner's ids are as long.
	}
	if c.checksumEvery > 0 && seen >= c.checked+c.checksumEvery {
		c.checked = seen - seen%c.checksumEvery
		send(wire.OpChecksum, &wire.Checksum{Turn: c.checked, Value: agreedChecksum})
	}
}
