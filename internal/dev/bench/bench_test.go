package bench

import (
	"encoding/xml"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/douki/douki/internal/dev/report"
	"github.com/douki/douki/internal/load"
)

func TestRoundsAlternateInDirection(t *testing.T) {
	var order []int
	err := alternate(3, 2, func(_, side int) error {
		order = append(order, side)
		return nil
	})
	if err != nil || !slices.Equal(order, []int{0, 1, 1, 0, 0, 1}) {
		t.Errorf("got %v, %v", order, err)
	}
}

func TestAFigureIsTheMedianOfItsRoundsAndAMissIsNamed(t *testing.T) {
	var out strings.Builder
	s := session{Options: Options{Out: &out}, figures: map[string]report.Series{}}
	s.record("world_bytes", report.Series{1, 9, 2}.Over(report.Series{4, 10, 5}))
	s.record("lockstep_vs_floor", report.Series{1.1, 1.3})
	s.printFigures()
	const ending = "lockstep_vs_floor is 1.20, over its limit of 1.1\n\nfigure lockstep_vs_floor 1.2000\nfigure world_bytes 0.4000\n"
	if !strings.HasSuffix(out.String(), ending) || !strings.Contains(out.String(), "0.400 (0.250 to 0.900)") {
		t.Errorf("it printed:\n%s", out.String())
	}
	var svg struct {
		Bars []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	if err := xml.Unmarshal([]byte(report.Chart(s.measured())), &svg); err != nil || len(svg.Bars) != 3 || svg.Bars[2].Width != "272.7" {
		t.Errorf("the chart has %v, %v", svg.Bars, err)
	}
}

func TestOnlyDoukisLossesFailTheRun(t *testing.T) {
	var s session
	s.noteLosses(&side{name: "relayed", baseline: true}, load.Outcome{Dropped: 3})
	s.noteLosses(&side{name: "douki"}, load.Outcome{Sent: 9})
	s.noteLosses(&side{name: "douki"}, load.Outcome{Sent: 9, Lost: 1})
	s.noteLosses(&side{name: "douki"}, load.Outcome{Sent: 9, Dropped: 1})
	if len(s.losses) != 2 {
		t.Errorf("got %v", s.losses)
	}
}

func TestARecordingDecodesToTheRightViews(t *testing.T) {
	const players = 40
	r, err := record(players)
	if err != nil {
		t.Fatal(err)
	}
	if sightings, err := r.verify(); err != nil || sightings <= players*timedTicks {
		t.Errorf("%d sightings, %v", sightings, err)
	}
}

func TestCPUTimeIsReadByProcess(t *testing.T) {
	if used := readChildrenTime(os.Getppid())[os.Getpid()]; used <= 0 {
		t.Errorf("this process has used %v", used)
	}
}

func TestAnUnknownFigureIsRefused(t *testing.T) {
	if err := Run(t.Context(), Options{Only: []string{"speed"}}); err == nil || !strings.Contains(err.Error(), "world_growth") {
		t.Errorf("got %v", err)
	}
}
