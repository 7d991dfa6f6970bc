package bench

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/internal/dev/nodejs"
	"github.com/douki/douki/internal/dev/report"
)

// pathLength sets the kit's paths beside the shortest. Nothing in it is timed, so it needs one round. The worst map counts.
func (s *session) pathLength(context.Context) error {
	if !s.wants("path_length") {
		return nil
	}
	t, worst := report.Table{{"Map", "Walls", "Douki", "Shortest"}}, 0.0
	for _, terrain := range terrains() {
		s.step("Searching the whole %s", terrain.Name)
		ours, shortest, err := terrain.pathLengths()
		if err != nil {
			return err
		}
		t.Add(terrain.Name, len(terrain.Walls), ours, shortest)
		worst = max(worst, ours/shortest)
	}
	s.printTable("The mean length of a path", t)
	s.record("path_length", report.Series{worst})
	return nil
}

// timing is what geometry/measure.js says of one side on one map.
type timing struct{ Microseconds, Quality, PrepareMs float64 }

// geometry sets the TypeScript kit beside Recast and Rapier.
func (s *session) geometry(ctx context.Context) error {
	if !s.wants("path_vs_recast", "bodies_vs_rapier") {
		return nil
	}
	root, err := devserver.Root()
	if err != nil {
		return err
	}
	scripts, err := installScripts(ctx, "geometry")
	if err != nil {
		return err
	}
	bundle, maps := filepath.Join(root, ".build/bench-kit.mjs"), terrains()
	defer os.Remove(bundle)
	if err := nodejs.Bundle(ctx, "src/index.ts", bundle, "--platform=node", "--format=esm"); err != nil {
		return err
	}
	input, _ := json.Marshal(maps) // They are only numbers and names.
	for _, c := range []struct {
		figure, trial, title string
		sides, rows          []string
		quality              string
	}{
		{"path_vs_recast", "paths", "A path in TypeScript", []string{"douki", "recast-navigation"}, []string{maps[0].Name, maps[1].Name, maps[2].Name}, "Mean length"},
		{"bodies_vs_rapier", "bodies", "A step of 1,000 jostling circles in TypeScript", []string{"douki", "rapier2d"}, []string{"yard"}, "Mean overlap"},
	} {
		if !s.wants(c.figure) {
			continue
		}
		var rounds [2][][]timing
		err := alternate(s.Rounds, 2, func(round, side int) error {
			s.step("round %d of %d: %s with %s", round+1, s.Rounds, c.trial, c.sides[side])
			out, err := scripts.run(ctx, input, scripts.node, "measure.js", bundle, c.trial, []string{"douki", "rival"}[side])
			if rounds[side] = append(rounds[side], nil); err != nil {
				return err
			}
			return json.Unmarshal(out, &rounds[side][round])
		})
		if err != nil {
			return err
		}
		t := report.Table{{"Map", "Side", "CPU, µs", c.quality, "Preparing, ms"}}
		var worst report.Series
		for row, name := range c.rows {
			var took [2]report.Series
			for side := range took {
				took[side] = report.SeriesOf(rounds[side], func(t []timing) float64 { return t[row].Microseconds })
				t.Add(name, c.sides[side], took[side], rounds[side][0][row].Quality, rounds[side][0][row].PrepareMs)
			}
			if ratios := took[0].Over(took[1]); worst == nil || ratios.Median() > worst.Median() {
				worst = ratios
			}
		}
		s.printTable(c.title, t)
		s.record(c.figure, worst)
	}
	return nil
}
