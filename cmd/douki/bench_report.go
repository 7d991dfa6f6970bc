package main

import (
	"encoding/json"
	"math"

	"github.com/douki/douki/internal/load"
)

// benchReport is what `douki bench` prints. docs/performance.md explains each field.
type benchReport struct {
	Matches  int          `json:"matches"`
	Players  int          `json:"players"`
	Seconds  float64      `json:"seconds"`
	Latency  load.Summary `json:"latency_ms"`
	Lateness load.Summary `json:"lateness_ms"`
	Rates    benchRates   `json:"per_client_second"`
	load.Outcome
}

type benchRates struct {
	Inputs       float64 `json:"inputs"`
	Messages     float64 `json:"messages_in"`
	PayloadBytes float64 `json:"payload_bytes_in"`
	BytesIn      float64 `json:"socket_bytes_in"`
	BytesOut     float64 `json:"socket_bytes_out"`
}

func newBenchReport(plan load.Plan, w load.Window, outcome load.Outcome) benchReport {
	tenths := func(value float64) float64 { return math.Round(10*value) / 10 }
	rate := func(total int64) float64 { return tenths(w.PerSecond(total) / float64(plan.Matches*plan.Players)) }
	return benchReport{
		Matches: plan.Matches, Players: plan.Players, Seconds: tenths(w.Length.Seconds()),
		Latency: w.Latency, Lateness: w.Lateness, Outcome: outcome,
		Rates: benchRates{rate(w.Inputs), rate(w.Messages), rate(w.PayloadBytes), rate(w.BytesIn), rate(w.BytesOut)},
	}
}

func (r benchReport) print(c *console, asJSON bool) error {
	if asJSON {
		data, err := json.Marshal(r)
		if err == nil {
			c.print("%s", data)
		}
		return err
	}
	delays := func(name string, s load.Summary) {
		c.print("%-16s %8.1f %8.1f %8.1f %8.1f %8.1f", name, s.Mean, s.P50, s.P90, s.P99, s.Max)
	}
	c.print("%s, %d in each match, for %.1f s", count(r.Matches*r.Players, "bot"), r.Players, r.Seconds)
	c.print("")
	c.print("%-16s %8s %8s %8s %8s %8s", "Milliseconds", "mean", "p50", "p90", "p99", "max")
	delays("latency", r.Latency)
	delays("lateness", r.Lateness)
	c.print("")
	c.print("%-16s %8s %8s", "A bot's second", "in", "out")
	c.print("%-16s %8s %8.1f", "inputs", "", r.Rates.Inputs)
	c.print("%-16s %8.1f", "messages", r.Rates.Messages)
	c.print("%-16s %8.0f", "payload bytes", r.Rates.PayloadBytes)
	c.print("%-16s %8.0f %8.0f", "socket bytes", r.Rates.BytesIn, r.Rates.BytesOut)
	c.print("")
	c.print("%-16s %8d of %d, %d of them refused", "Inputs lost", r.Lost, r.Sent, r.Refused)
	c.print("%-16s %8d", "Clients lost", r.Dropped)
	return nil
}
