package bench

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/douki/douki/internal/dev/mono"
	"github.com/douki/douki/internal/dev/report"
)

// snapshots measures a generated save and load in C#, on Mono or with CSHARP_RUNTIME=dotnet on .NET 8.
func (s *session) snapshots(ctx context.Context) error {
	if !s.wants("snapshot_cost") {
		return nil
	}
	s.step("snapshots in C#")
	cmd, err := mono.Command(ctx, []string{"internal/dev/bench/csharp/*.cs", "internal/dev/skirmish/generated/*.cs"}, strconv.Itoa(s.Rounds))
	if err != nil {
		return err
	}
	cmd.Stderr = s.Progress
	output, err := cmd.Output()
	if err != nil {
		return err
	}
	generated, byHand := make(report.Series, s.Rounds), make(report.Series, s.Rounds)
	var generatedBytes, byHandBytes float64
	for round, lines := 0, strings.NewReader(string(output)); round < s.Rounds; round++ {
		if _, err := fmt.Fscan(lines, &generated[round], &byHand[round], &generatedBytes, &byHandBytes); err != nil {
			return fmt.Errorf("reading %q: %w", output, err)
		}
	}
	s.printTable("A save and a load of 1,000 units in C#",
		report.Table{{"Side", "µs", "Bytes"}, {"generated", generated, generatedBytes}, {"by hand", byHand, byHandBytes}})
	s.record("snapshot_cost", generated.Over(byHand))
	return nil
}
