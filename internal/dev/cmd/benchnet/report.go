package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// enoughSamples is how many each path needs for a run to be more than a trial.
const enoughSamples = 2000

// A result is how one path did under one kind of loss. Times are in milliseconds.
type result struct {
	samples                int
	mean, median, p99, max float64
	bytesPerInput          float64
}

// A round is both paths under one kind of loss.
type round struct {
	loss        loss
	lostShare   float64 // As counted.
	socket, udp result
}

func summarize(how loss, tables []table, counters map[string]count) round {
	var bySocket, byUDP []time.Duration
	for _, t := range tables {
		bySocket, byUDP = append(bySocket, t.socket.latencies...), append(byUDP, t.udp.latencies...)
	}
	socket, udp := counters["socket_players"], counters["udp_players"]
	lostShare := float64(counters["lost"].Packets) / float64(socket.Packets+udp.Packets)
	return round{how, lostShare, measure(bySocket, socket.Bytes), measure(byUDP, udp.Bytes)}
}

func measure(latencies []time.Duration, bytes int) result {
	slices.Sort(latencies)
	n := len(latencies)
	var sum time.Duration
	for _, latency := range latencies {
		sum += latency
	}
	percentile := func(p int) float64 { return 1000 * latencies[(n*p+99)/100-1].Seconds() }
	return result{n, 1000 * sum.Seconds() / float64(n), percentile(50), percentile(99), percentile(100), float64(bytes) / float64(n)}
}

// report prints the table and the figures, and fails if a figure is over its limit.
func report(w io.Writer, rounds []round) error {
	var text strings.Builder
	const row = "%-14s %-8s %-10s %7v %8.1f %10.1f %7.1f %7.1f %17.0f\n"
	text.WriteString("Loss each way  Counted  Path       Samples  Mean ms  Median ms  p99 ms  Max ms  IP bytes an input\n")
	byLoss := map[loss]round{}
	for _, r := range rounds {
		byLoss[r.loss] = r
		s, u := r.socket, r.udp
		fmt.Fprintf(&text, row, r.loss.name, fmt.Sprintf("%.1f%%", 100*r.lostShare), "WebSocket", s.samples, s.mean, s.median, s.p99, s.max, s.bytesPerInput)
		fmt.Fprintf(&text, row, "", "", "UDP", u.samples, u.mean, u.median, u.p99, u.max, u.bytesPerInput)
	}
	clean, lossy := byLoss[noLoss], byLoss[tenPercent]
	if lossy.udp.samples < enoughSamples {
		fmt.Fprintf(&text, "\nThis was a trial: figures need at least %d samples.\n", enoughSamples)
	}
	text.WriteString("\n")

	var misses error
	for _, f := range []struct {
		name         string
		value, limit float64
	}{
		{"udp_mean", lossy.udp.mean / lossy.socket.mean, 0.7},
		{"udp_p99", lossy.udp.p99 / lossy.socket.p99, 0.4},
		{"udp_bytes", lossy.udp.bytesPerInput / lossy.socket.bytesPerInput, 2},
		{"udp_clean", clean.udp.mean / clean.socket.mean, 1.05},
	} {
		fmt.Fprintf(&text, "figure %s %.3f\n", f.name, f.value)
		if holds := f.value <= f.limit; !holds {
			misses = errors.Join(misses, fmt.Errorf("%s is %.3f, over its limit of %g", f.name, f.value, f.limit))
		}
	}
	_, err := io.WriteString(w, text.String())
	return errors.Join(err, misses)
}
