package vectors

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/nodejs"
	"github.com/douki/douki/internal/dev/toy"
)

// A thousand turns of toy.Chase between the Go and the TypeScript client, as `douki replay get` saved them.
const (
	replayFile     = "testdata/chase.douki"
	replayChecksum = "3480328834"
)

func TestReplayInGo(t *testing.T) {
	recording := must(client.ReadRecording(must(os.Open(replayFile))))
	game := toy.NewChase(recording.Start)
	for _, turn := range recording.Turns {
		game.Step(turn)
	}
	if got := fmt.Sprint(toy.Checksum(game.Save())); got != replayChecksum || len(recording.Turns) < 1000 {
		t.Errorf("got %s after %d turns", got, len(recording.Turns))
	}
}

func TestReplayInJavaScript(t *testing.T) {
	t.Parallel()
	node := must(nodejs.Command(t.Context(), t.TempDir(), "test/e2e/dump.ts"))
	node.Stdin = strings.NewReader(run(t, "go", "run", "../../../cmd/douki", "replay", "dump", replayFile))
	if got, err := node.CombinedOutput(); err != nil || string(got) != replayChecksum+"\n" {
		t.Errorf("got %s, %v", got, err)
	}
}
