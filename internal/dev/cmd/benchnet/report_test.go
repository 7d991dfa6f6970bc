package main

import (
	"strings"
	"testing"
	"time"
)

func TestMeasure(t *testing.T) {
	var latencies []time.Duration
	for ms := 200; ms > 0; ms-- {
		latencies = append(latencies, time.Duration(ms)*time.Second)
	}
	want := result{samples: 200, mean: 100_500, median: 100_000, p99: 198_000, max: 200_000, bytesPerInput: 5}
	if got := measure(latencies, 1000); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAMissedFigureFailsTheRun(t *testing.T) {
	socket := result{samples: 10, mean: 100, p99: 400, bytesPerInput: 300}
	udp := result{samples: 10, mean: 60, p99: 200, bytesPerInput: 450}
	var out strings.Builder
	err := printRounds(&out, []round{{loss: noLoss, socket: socket, datagrams: socket}, {loss: tenPercent, socket: socket, datagrams: udp}}, round{loss: tenPercent, socket: socket, datagrams: result{p99: 100}})
	if err == nil || err.Error() != "udp_p99 is 0.500, over its limit of 0.4" {
		t.Errorf("the error is %v", err)
	}
	const figures = "figure udp_mean 0.6000\nfigure udp_p99 0.5000\nfigure udp_bytes 1.5000\nfigure udp_clean 1.0000\nfigure wt_p99 0.2500\n"
	if !strings.HasSuffix(out.String(), figures) || !strings.Contains(out.String(), "a trial") {
		t.Errorf("the report is\n%s", out.String())
	}
}
