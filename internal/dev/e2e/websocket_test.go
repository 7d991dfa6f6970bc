package e2e

import (
	"testing"
)

func TestTypeScriptLosesNothingWhenDoukisSocketIsCut(t *testing.T) {
	t.Parallel()
	_, port := startCuttingProxy(t)
	nodeOutput(t, startJob(t, nodeCommand(t, "test/e2e/main.ts", port, "sockets")))
}
