package client

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/douki/douki/wire"
)

func TestEqualOpsAreNotDoubledWhenAnInputIsLost(t *testing.T) {
	s := newSim(t, 1, lockstepConfig("optimistic", 10, ""))
	p := s.join(network{roundTrip: 50 * ms}, RunnerOptions{})
	s.join(network{}, RunnerOptions{})
	s.run(time.Second)
	send := func(ops ...string) {
		for _, op := range ops {
			if err := p.Queue([]byte(op)); err != nil {
				t.Fatal(err)
			}
		}
		for sent := p.sent[wire.OpInput]; p.sent[wire.OpInput] == sent; {
			s.run(ms)
		}
	}
	send("walk")
	p.up = nil
	send("walk", "buy")
	s.settle()
	var all []byte
	for _, ops := range p.applied {
		all = append(all, bytes.Join(ops, nil)...)
	}
	if bytes.Count(all, []byte("walk")) != 2 || bytes.Count(all, []byte("buy")) != 1 {
		t.Errorf("applied %s", all)
	}
}

func TestOpsApplyOnceWhenASeatLapses(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) {
		for _, players := range []int{1, 2} {
			settings := fmt.Sprintf(`{"rejoin_sec": 0, "min_players": %d, `, players)
			s := newSim(t, 2, strings.Replace(lockstepConfig(mode, 10, ""), "{", settings, 1))
			for range players {
				s.join(network{300 * ms, 100 * ms}, RunnerOptions{}).actEvery(3)
			}
			p := s.players[0]
			for i := range 6 {
				s.run(2 * time.Second)
				p.disconnect()
				s.run(time.Duration(110+100*i) * ms)
				p.connect()
			}
			s.settle()
			if s.checkAgreement(); p.Welcome().Slot <= uint32(players) {
				t.Errorf("the seat never lapsed: slots %v", p.slots)
			}
		}
	})
}

func TestOpsApplyOnceThroughTakeovers(t *testing.T) {
	eachMode(t, func(t *testing.T, mode string) {
		s := newSim(t, 3, lockstepConfig(mode, 30, ""))
		for i := range 2 {
			s.join(network{150 * ms, 50 * ms}, RunnerOptions{Rollback: uint32(8 * i)}).actEvery(3)
		}
		for i := range 8 {
			s.run(time.Second)
			s.players[i%2].takeOver(time.Duration(150*i) * ms)
		}
		s.settle()
		s.checkAgreement()
	})
}
