package datagram

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"
)

func TestACleanLinkIsNoSlowerThanTheSocket(t *testing.T) {
	for _, size := range []int{0, 20, 400, 3000, 100_000} {
		simulateBoth(t, 1, func(s *sim) {
			for range 60 {
				s.send(s.server, size)
				s.run(20 * ms)
				s.send(s.client, min(size, 4096))
				s.run(30 * ms)
			}
			s.settle()
			s.wantUDP(true)
			s.wantLatency(s.client, 1, oneWay)
			s.wantLatency(s.server, 1, oneWay)
		})
	}
}

func TestSteadyPlayCostsOneDatagramAMessage(t *testing.T) {
	simulateBoth(t, 1, func(s *sim) {
		s.run(4*oneWay + ms)
		if s.client.role.inSession { // With no challenge to answer, an idle client's first echo is in its keepalive.
			s.run(keepaliveDelay)
		}
		s.wantUDP(true)
		before := s.client.Datagrams + s.server.Datagrams
		for range 100 {
			s.send(s.client, 14)
			s.send(s.server, 120)
			s.run(100 * ms)
		}
		if got := s.client.Datagrams + s.server.Datagrams - before; got != 200 {
			t.Errorf("200 messages took %d datagrams", got)
		}
		if got := s.client.tunnelMessages + s.server.tunnelMessages; got != 0 {
			t.Errorf("%d messages took the socket", got)
		}
	})
}

func TestLossCostsLessThanARoundTrip(t *testing.T) {
	simulateBoth(t, 1, func(s *sim) {
		s.setFaults(faults{loss: 0.1})
		s.play(time.Minute)
		s.settle()
		s.wantLatency(s.client, 0.98, oneWay+firstLossyDelay)
		s.wantLatency(s.server, 0.995, oneWay+2*oneWay)
	})
}

// In a strict match, no later message comes to carry a lost one.
func TestALoneMessageIsRepeated(t *testing.T) {
	simulateBoth(t, 1, func(s *sim) {
		s.run(time.Second)
		s.client.blocked = true
		s.send(s.client, 14)
		s.client.blocked = false
		s.settle()
		s.wantLatency(s.client, 1, repeatDelay+oneWay)

		s.setFaults(faults{loss: 0.1})
		for range 300 {
			s.send(s.client, 14)
			s.run(200 * ms)
		}
		s.settle()
		s.wantLatency(s.client, 0.97, oneWay+firstLossyDelay+nextLossyDelay)
	})
}

func TestPlayMovesToTheSocketAndBack(t *testing.T) {
	for name, blocked := range map[string][2]bool{"both ways": {true, true}, "up": {true, false}, "down": {false, true}} {
		for _, after := range []time.Duration{0, 3 * time.Second} {
			t.Run(fmt.Sprintf("blocked %s after %v", name, after), func(t *testing.T) {
				simulateBoth(t, 1, func(s *sim) {
					s.play(after)
					s.client.blocked, s.server.blocked = blocked[0], blocked[1]
					s.play(1900 * ms)
					for range 100 {
						s.wantUDP(false)
						s.play(50 * ms)
					}
					s.setFaults(faults{})
					s.play(time.Second)
					s.wantUDP(true)
					s.settle()
					limit := oneWay + min(after, 1500*ms)
					s.wantLatency(s.client, 1, limit)
					s.wantLatency(s.server, 1, limit)
				})
			})
		}
	}
}

func TestAnIdleLinkNoticesABlock(t *testing.T) {
	simulateBoth(t, 1, func(s *sim) {
		s.run(time.Minute)
		s.wantUDP(true)
		s.client.blocked = true
		s.run(2 * time.Second)
		s.wantUDP(false)
		before := s.server.Datagrams
		s.run(time.Minute)
		if got := s.server.Datagrams - before; got != 0 {
			t.Errorf("the server sent %d datagrams to a silent address", got)
		}
	})
}

func TestAChangeOfAddressCostsARoundTrip(t *testing.T) {
	simulate(t, 1, func(s *sim) {
		s.play(time.Second)
		tunnelled := s.server.tunnelMessages
		s.client.address = otherAddress
		s.play(3 * time.Second)
		s.settle()
		s.wantLatency(s.client, 1, oneWay)
		s.wantLatency(s.server, 1, 5*oneWay+33*ms)
		if s.server.path.peer != otherAddress || s.server.tunnelMessages != tunnelled {
			t.Errorf("the server sends to %v, and used the socket %d times", s.server.path.peer, s.server.tunnelMessages-tunnelled)
		}
	})
}

func TestAPathThatDropsLargeDatagramsIsGivenUp(t *testing.T) {
	simulateBoth(t, 1, func(s *sim) {
		s.setFaults(faults{maxBytes: 500})
		s.play(time.Second)
		s.send(s.server, 5000)
		s.play(3 * time.Second)
		s.settle()
		s.wantLatency(s.server, 1, 1500*ms)
	})
}

func TestKCPCarriesLargeUpdatesThroughLoss(t *testing.T) {
	simulate(t, 1, func(s *sim) {
		s.run(time.Second)
		s.setFaults(faults{loss: 0.1})
		const updates, size = 300, 3000
		for range updates {
			s.send(s.server, size)
			s.run(100 * ms)
		}
		s.settle()
		s.wantLatency(s.server, 0.95, 200*ms)
		if s.server.tunnelledBytes > 0 || s.server.datagramBytes > updates*size*3/2 {
			t.Errorf("%d bytes cost %d by UDP and %d by the socket", updates*size, s.server.datagramBytes, s.server.tunnelledBytes)
		}
	})
}

func TestACatchUpTakesTheSocketOnce(t *testing.T) {
	simulate(t, 1, func(s *sim) {
		s.play(time.Second)
		s.server.datagramBytes, s.server.tunnelMessages, s.server.tunnelledBytes = 0, 0, 0
		for range 13 {
			s.send(s.server, 512<<10)
		}
		s.play(time.Second)
		s.settle()
		if e := s.server; e.tunnelMessages > 32 || e.tunnelledBytes > 13<<19+1000 || e.datagramBytes > maxBulkBytes {
			t.Errorf("it cost %d socket messages of %d bytes, and %d bytes by UDP", e.tunnelMessages, e.tunnelledBytes, e.datagramBytes)
		}
	})
}

func TestABlockedSpectatorAcknowledgesOnceASecond(t *testing.T) {
	simulate(t, 1, func(s *sim) {
		s.setFaults(faults{blocked: true})
		for range 600 {
			s.send(s.server, 100)
			s.run(50 * ms)
		}
		s.settle()
		if s.client.tunnelMessages > 30 || s.server.Out.Size() > 0 {
			t.Errorf("%d acknowledgements in 30 s left %d bytes queued", s.client.tunnelMessages, s.server.Out.Size())
		}
	})
}

func TestAFullInboxHoldsTheSenderBack(t *testing.T) {
	for _, size := range []int{1, 4096} {
		simulate(t, 1, func(s *sim) {
			s.run(time.Second)
			s.server.asleep = true
			for range min(2000, 900_000/size) {
				s.send(s.client, size)
				s.run(2 * ms)
			}
			s.run(5 * time.Second)
			if held := s.server.In.Unread(); held > min(serverRole.MaxUnreadBytes+4096, 2*serverRole.MaxUnreadMessages*(size+3)) {
				t.Errorf("%d bytes of messages of %d are held", held, size)
			}
			s.server.asleep = false
			s.settle()
		})
	}
}

func TestClosingSendsWhatUDPLost(t *testing.T) {
	simulateBoth(t, 1, func(s *sim) {
		s.play(time.Second)
		s.server.blocked = true
		s.send(s.server, 40)
		for _, m := range s.server.Farewell() {
			s.tunnel(s.server, m)
		}
		s.run(oneWay)
		spoken := s.client.Datagrams + s.client.tunnelMessages
		s.settle()
		s.wantLatency(s.server, 1, oneWay)
		if s.client.Datagrams+s.client.tunnelMessages != spoken || s.client.Farewell() != nil {
			t.Error("the client spoke to a link that had closed")
		}
	})
}

func TestDatagramNumbersMayRunOut(t *testing.T) {
	simulate(t, 1, func(s *sim) {
		s.client.sealer.last = math.MaxUint32 - 60
		s.play(1500 * ms)
		s.wantUDP(true)
		s.play(3 * time.Second)
		s.wantUDP(false)
		s.settle()
	})
}

func TestNothingIsLostDoubledOrReordered(t *testing.T) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			simulateBoth(t, seed, func(s *sim) {
				for range 10 {
					s.client.faults, s.server.faults = randomFaults(s), randomFaults(s)
					s.client.socketLoss = oneOf(s, 0, 0, 0.1)
					s.client.address = oneOf(s, homeAddress, otherAddress)
					for range 40 {
						s.send(s.client, oneOf(s, 0, 14, 14, 14, 14, 14, 14, 200, 4096))
						s.run(s.upTo(50 * ms))
						s.send(s.server, oneOf(s, 0, 24, 24, 24, 24, 24, 24, 300, 1100, oneOf(s, 5000, 5000, 40_000)))
						s.run(s.upTo(50 * ms))
					}
				}
				s.client.socketLoss = 0
				s.settle()
			})
		})
	}
}

func randomFaults(s *sim) faults {
	return faults{
		loss:       oneOf(s, 0, 0.1, 0.4),
		duplicates: oneOf(s, 0, 0.3),
		bursts:     oneOf(s, 0, 0.03),
		jitter:     oneOf(s, 0, 30*ms, 300*ms),
		blocked:    oneOf(s, false, false, false, false, true),
	}
}

func oneOf[T any](s *sim, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func TestAPathThatDropsLargeDatagramsFreezesPlayOnce(t *testing.T) {
	simulate(t, 1, func(s *sim) {
		s.setFaults(faults{maxBytes: 1000})
		for range 60 {
			s.play(time.Second)
			s.send(s.server, 1500)
		}
		s.settle()
		s.wantUDP(true)
		const afterTheFirst = 100
		if worst := slices.Max(s.server.latencies[afterTheFirst:]); worst > 4*oneWay {
			t.Errorf("a later message took %v", worst)
		}
	})
}
