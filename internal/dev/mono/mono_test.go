package mono_test

import (
	"flag"
	"testing"

	"github.com/douki/douki/internal/dev/mono"
)

var filter = flag.String("csharp", "", "run only the C# tests whose Class.Method contains this")

func TestUnits(t *testing.T) {
	cmd, err := mono.Command(t.Context(), []string{"client/csharp/Tests~/*.cs", "internal/dev/skirmish/*.cs", "internal/dev/skirmish/generated/*.cs"}, *filter)
	if err != nil {
		t.Fatal(err)
	}
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	if err != nil {
		t.Fatal(err)
	}
}
