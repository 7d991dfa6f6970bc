package e2e

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/load"
)

func TestBenchPlaysEveryKindOfMatch(t *testing.T) {
	douki := buildCommandLine(t, sharedServer(t).URL())
	// A busy machine stalls the bots, which must not make their inputs too late.
	const patient = `"lockstep": {"late_turns": 300, "kick_turns": 600}`
	for name, args := range map[string][]string{
		"optimistic":        {`{"preset": "moba", "tags": {"map": "dune"}, ` + patient + `}`},
		"strict, half idle": {"rts", "--every", "2"},
		"moving":            {`{"preset": "fps", "world": {"max_speed": 0}}`},
		"steering":          {"mmo"},
		"both, by UDP":      {`{"wait_ready": true, "world": {"max_speed": 0}, ` + patient + `}`, "--udp"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			args = append([]string{"bench", "--server", douki.server, "--matches", "2", "--players", "3", "--duration", "3s", "--json"}, args...)
			output, err := exec.CommandContext(soon(t), douki.binary, args...).Output()
			if err != nil {
				t.Fatalf("%v\n%s", err, output)
			}
			var report struct {
				load.Outcome
				Latency load.Summary       `json:"latency_ms"`
				Rates   map[string]float64 `json:"per_client_second"`
			}
			check(t, json.Unmarshal(output, &report))
			if report.Sent == 0 || report.Lost+report.Refused+report.Dropped > 0 || report.Latency.P50 <= 0 || report.Rates["payload_bytes_in"] <= 0 {
				t.Errorf("the report is %s", output)
			}
		})
	}
	douki.expect(0, "Inputs lost             0 of", "bench", "rts", "--duration", "1s")
	douki.expect(2, "does not hold 9 players", "bench", "rts", "--players", "9")
	douki.expect(2, "needs 2 players to start", "bench", "rts", "--players", "1")
	douki.expect(2, "give --players", "bench", "chess")
	douki.expect(2, "check --server and --server-key", "bench", "--server-key", "wrong")
}

func TestBenchSaysNoWhenItLosesClients(t *testing.T) {
	server := startServer(t, devserver.Options{})
	douki := buildCommandLine(t, server.URL())
	bench := startJob(t, exec.Command(douki.binary, "bench", "rts", "--server", server.URL(), "--players", "2", "--duration", "10m"))
	eventually(t, "the bots play", func() bool { return strings.Contains(bench.printed(), "playing") })
	server.Kill()
	eventually(t, "it has reported", bench.ended)
	if code := bench.cmd.ProcessState.ExitCode(); code != 1 || !strings.Contains(bench.printed(), "and 2 clients. the socket closed") {
		t.Errorf("it exited with %d", code)
	}
}
