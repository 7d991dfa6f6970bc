package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// A loss is a way to drop packets, the same in both directions and for every path.
type loss struct {
	name  string
	rules string // For nftables. They jump to the chain "lose".
}

var (
	noLoss      = loss{"0%", ""}
	fivePercent = loss{"5%", "numgen random mod 100 < 5 jump lose"}
	tenPercent  = loss{"10%", "numgen random mod 100 < 10 jump lose"}
	// Blackouts of 100 ms, about one a second. They go by the clock and not by the packet, so that
	// a path cannot shorten them by sending more.
	bursts = loss{"10% in bursts", `
		limit rate 100/second burst 1 packets numgen random mod 1000 < 18 add @blackout { meta protocol timeout 100ms }
		meta protocol @blackout jump lose`}
)

// Packets are counted and dropped as they arrive: a sender is told of a drop on its own side.
const ruleset = `
flush ruleset
table ip bench {
	counter socket_players {}
	counter udp_players {}
	counter douki_players {}
	counter lost {}
	set blackout { typeof meta protocol; flags dynamic, timeout; }
	chain lose { counter name lost drop; }
	chain arrivals {
		type filter hook input priority 0;
		iif lo accept
		ip %[1]s %[2]s counter name socket_players
		ip %[1]s %[3]s counter name udp_players
		ip %[1]s %[4]s counter name douki_players
		%[5]s
	}
}`

// impose makes the link lose packets, and sets its counters to zero.
func (l *link) impose(ctx context.Context, how loss) error {
	for s, playerAddress := range map[side]string{serverSide: "saddr", playerSide: "daddr"} {
		cmd := l.command(ctx, s, "nft", "-f", "-")
		cmd.Stdin = strings.NewReader(fmt.Sprintf(ruleset, playerAddress, socketPlayerIP, udpPlayerIP, doukiPlayerIP, how.rules))
		if _, err := output(cmd); err != nil {
			return err
		}
	}
	return nil
}

// A count is of IP packets in both directions, lost ones included.
type count struct{ Packets, Bytes int }

// counters reads the ruleset's counters, by name.
func (l *link) counters(ctx context.Context) (map[string]count, error) {
	totals := map[string]count{}
	for _, s := range []side{serverSide, playerSide} {
		text, err := output(l.command(ctx, s, "nft", "--json", "list", "counters"))
		if err != nil {
			return nil, err
		}
		var listing struct {
			Nftables []struct {
				Counter struct {
					Name string
					count
				}
			}
		}
		if err := json.Unmarshal(text, &listing); err != nil {
			return nil, fmt.Errorf("reading the counters of nftables: %w", err)
		}
		for _, entry := range listing.Nftables {
			c, sum := entry.Counter, totals[entry.Counter.Name]
			totals[c.Name] = count{sum.Packets + c.Packets, sum.Bytes + c.Bytes}
		}
	}
	return totals, nil
}
