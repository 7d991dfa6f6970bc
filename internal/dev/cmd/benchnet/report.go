package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/douki/douki/internal/dev/report"
)

// enoughSamples is how many each path needs for a run to be more than a trial.
const enoughSamples = 2000

// A result is how one path did under one kind of loss. Times are in milliseconds.
type result struct {
	samples                int
	mean, median, p99, max float64
	bytesPerInput          float64
}

// A round is every path under one kind of loss.
type round struct {
	loss              loss
	lostShare         float64 // As counted.
	socket, datagrams result
	doukiSocket       result // None in a browser.
}

func summarize(how loss, tables []table, counters map[string]count) round {
	var bySocket, byDoukiSocket, byUDP []time.Duration
	for _, t := range tables {
		bySocket, byUDP = append(bySocket, t.socket.latencies...), append(byUDP, t.udp.latencies...)
		byDoukiSocket = append(byDoukiSocket, t.doukiSocket.latencies...)
	}
	return round{
		how, lostShare(counters), measure(bySocket, counters["socket_players"].Bytes),
		measure(byUDP, counters["udp_players"].Bytes), measure(byDoukiSocket, counters["douki_players"].Bytes),
	}
}

func lostShare(counters map[string]count) float64 {
	return float64(counters["lost"].Packets) / float64(counters["socket_players"].Packets+counters["udp_players"].Packets+counters["douki_players"].Packets)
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

// printRounds prints the table and the figures, and fails if a figure is over its limit.
func printRounds(w io.Writer, rounds []round, inBrowser round) error {
	t := report.Table{{"Loss each way", "Counted", "Path", "Samples", "Mean, ms", "Median, ms", "p99, ms", "Max, ms", "IP bytes an input"}}
	byLoss := map[loss]round{}
	for _, r := range rounds {
		byLoss[r.loss] = r
		s, d, u := r.socket, r.doukiSocket, r.datagrams
		t.Add(r.loss.name, fmt.Sprintf("%.1f%%", 100*r.lostShare), "Nakama's socket", s.samples, s.mean, s.median, s.p99, s.max, s.bytesPerInput)
		t.Add("", "", "Douki's socket", d.samples, d.mean, d.median, d.p99, d.max, d.bytesPerInput)
		t.Add("", "", "UDP", u.samples, u.mean, u.median, u.p99, u.max, u.bytesPerInput)
	}
	// A browser's players share an address, so their bytes cannot be told apart.
	s, u := inBrowser.socket, inBrowser.datagrams
	t.Add(inBrowser.loss.name+", Chromium", fmt.Sprintf("%.1f%%", 100*inBrowser.lostShare), "Nakama's socket", s.samples, s.mean, s.median, s.p99, s.max, "")
	t.Add("", "", "WebTransport", u.samples, u.mean, u.median, u.p99, u.max, "")
	clean, lossy := byLoss[noLoss], byLoss[tenPercent]
	var warning string
	if lossy.datagrams.samples < enoughSamples {
		warning = fmt.Sprintf("This was a trial: figures need at least %d samples.\n\n", enoughSamples)
	}
	figures := []report.Figure{
		{Name: "udp_mean", Ratios: report.Series{lossy.datagrams.mean / lossy.socket.mean}, Limit: 0.7},
		{Name: "udp_p99", Ratios: report.Series{lossy.datagrams.p99 / lossy.socket.p99}, Limit: 0.4},
		{Name: "udp_bytes", Ratios: report.Series{lossy.datagrams.bytesPerInput / lossy.socket.bytesPerInput}, Limit: 2},
		{Name: "udp_clean", Ratios: report.Series{clean.datagrams.mean / clean.socket.mean}, Limit: 1.05},
		{Name: "wt_p99", Ratios: report.Series{inBrowser.datagrams.p99 / inBrowser.socket.p99}, Limit: 0.4},
	}
	_, err := fmt.Fprintf(w, "%v\n%s%s", t, warning, report.Figures(figures))
	return errors.Join(err, report.Misses(figures))
}
