package client

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/examples/royale/generated"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

// yard is a world with one wall, whose first fetch fails. What needs no walls is in transcripts/drawing.txt.
type yard struct {
	inbox   []Event
	fetches int
}

func newYard() *yard {
	return &yard{inbox: []Event{&wire.World{
		Tick: 1, Radius: new(uint32(10)), Entered: []*wire.Entity{{Id: 1}}, MatchState: (&generated.Storm{Radius: 900}).Append(nil),
	}}}
}

func (*yard) Welcome() *wire.Welcome {
	return &wire.Welcome{Entity: 1, Label: `{"douki":1,"tick_rate":20,"world":{"authority":"client","max_speed":500,"bounds":[-900,-900,900,900],"map":"yard"}}`}
}

func (y *yard) Poll() (event Event) {
	if len(y.inbox) > 0 {
		event, y.inbox = y.inbox[0], y.inbox[1:]
	}
	return event
}

func (*yard) Send(proto.Message) error { return nil }

func (y *yard) Map(context.Context, string) (*walls.Map, error) {
	if y.fetches++; y.fetches == 1 {
		return nil, errors.New("no answer")
	}
	return walls.New([]walls.Wall{{Points: [][2]int32{{150, -500}, {170, -500}, {170, 500}, {150, 500}}, Door: "gate"}})
}

func TestWallsAreFetchedUntilTheyCome(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link, faults := newYard(), 0
		view, err := NewWorldView(link, WorldViewOptions{})
		if err != nil {
			t.Fatal(err)
		}
		for now := time.Duration(0); now <= 3*time.Second; now += 100 * ms {
			faults += len(eventsOf[*Fault](view.Update(now)))
			if synctest.Wait(); view.Walls() != nil {
				view.Steer(1, 0)
			}
		}
		if own, _ := view.Own(); faults != 1 || link.fetches != 2 || whole(own.X) != 140 {
			t.Errorf("after %d faults and %d fetches the player is at %v", faults, link.fetches, own.Point)
		}
	})
}

func TestTheWallsFollowTheDoors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		link := newYard()
		view, err := NewWorldView(link, WorldViewOptions{})
		if err != nil {
			t.Fatal(err)
		}
		now := time.Duration(0)
		for _, update := range []*wire.World{{Tick: 2, Opened: []uint32{0}}, {Tick: 3, Closed: []uint32{0}}, {Tick: 4, Opened: []uint32{0}}} {
			link.inbox = append(link.inbox, update) // The first comes before the walls do.
			for end := now + 3*time.Second; now < end; now += 100 * ms {
				view.Update(now)
				synctest.Wait()
			}
			if open := view.Walls().IsOpen("gate"); open != (update.Opened != nil) {
				t.Errorf("after %v, IsOpen is %t", update, open)
			}
		}
	})
}

func TestAZonesStateIsLeftBehind(t *testing.T) {
	link := newYard()
	view, err := NewWorldView(link, WorldViewOptions{})
	if err != nil {
		t.Fatal(err)
	}
	view.Update(0)
	before := smooth.MatchState[generated.Storm](view).Radius
	link.inbox = []Event{new(wire.Travel), link.Welcome(), &wire.World{Tick: 50}}
	if view.Update(time.Second); before != 900 || smooth.MatchState[generated.Storm](view).Radius != 0 {
		t.Errorf("the storm was at %d, and is at %d", before, smooth.MatchState[generated.Storm](view).Radius)
	}
}

func TestARecapHasWhatWasSaidOnlyOnce(t *testing.T) {
	var v view
	for _, update := range []*wire.World{
		{Tick: 1, MatchState: []byte{8, 1}, Radius: new(uint32(10)), Closed: []uint32{0, 1}},
		{Tick: 2, Opened: []uint32{1}},
	} {
		if _, err := v.apply(update); err != nil {
			t.Fatal(err)
		}
	}
	want := &wire.World{Tick: 2, MatchState: []byte{8, 1}, Radius: new(uint32(10)), Closed: []uint32{0}, Opened: []uint32{1}}
	if got := eventsOf[*wire.World](v.recap()); len(got) != 1 || !proto.Equal(got[0], want) {
		t.Errorf("the recap has %v", got)
	}
	if v.clear(); v.recap() != nil {
		t.Error("the last zone's recap outlasts travel")
	}
}

func TestAMatchWithNoWorldHasNoView(t *testing.T) {
	if _, err := NewWorldView(NewLocal(LocalOptions{}), WorldViewOptions{}); err == nil {
		t.Error("it has one")
	}
}
