package localserver

import (
	"os/exec"
	"testing"
)

func TestAPortStaysFreeWhileProgramsStart(t *testing.T) {
	port, started := FreePort(), make(chan error, 1)
	go func() {
		var err error
		for i := 0; err == nil && i < 200; i++ {
			err = exec.CommandContext(t.Context(), "true").Run()
		}
		started <- err
	}()
	for len(started) == 0 {
		for _, network := range []string{"tcp", "udp"} {
			if err := checkFree(network, port); err != nil {
				t.Fatal(err)
			}
		}
	}
	if err := <-started; err != nil {
		t.Fatal(err)
	}
}
