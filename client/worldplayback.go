package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sort"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/playback"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

// WorldPlayback plays the frames of a [Recording] or a [wire.KillCam], as the messages that a viewer had.
// Give it to [NewWorldView] to draw it. It has no goroutine and no clock, and is not safe for concurrent use.
type WorldPlayback struct {
	// Speed is 1 for the pace at which the match was played. A negative one runs backwards.
	Speed  float64
	Paused bool
	// View is the slot of the player whose view is shown, or 0 for the whole world from above.
	View wire.Slot
	// Maps is where a WorldView fetches the walls: a [Client] or a [Match]. If it is nil, there are none.
	Maps interface {
		Map(ctx context.Context, name string) (*walls.Map, error)
	}

	welcome  *wire.Welcome
	frames   []*wire.Frame
	camera   uint32 // The slot whose view a kill-cam is.
	tickRate float64
	player   playback.Player
	events   []Event

	next     int // In frames.
	position float64
	// cuts is set while the next Advance must wind to the position, and damaged while frames wait for a keyframe.
	cuts, damaged bool
	last          time.Duration
}

// NewWorldPlayback stands at the first tick, with a Speed of 1.
func NewWorldPlayback(label string, frames []*wire.Frame) (*WorldPlayback, error) {
	match, err := config.ParseLabel(label)
	if err != nil {
		return nil, err
	}
	if len(frames) == 0 {
		return nil, errors.New("the replay has no recording of a world; set world.record")
	}
	for i, frame := range frames {
		if i == 0 && !frame.GetKeyframe() || i > 0 && frame.GetTick() < frames[i-1].GetTick() || frame == nil {
			return nil, fmt.Errorf("%w: the recording's frame of tick %d is out of place", ErrMalformed, frame.GetTick())
		}
	}
	p := &WorldPlayback{Speed: 1, welcome: &wire.Welcome{Label: label}, frames: frames, tickRate: float64(match.TickRate)}
	p.Seek(0)
	return p, nil
}

// NewKillCamPlayback is [NewWorldPlayback] for a kill-cam. A WorldView's own entity is then that of the player whose view it is.
func NewKillCamPlayback(killCam *wire.KillCam) (*WorldPlayback, error) {
	p, err := NewWorldPlayback(killCam.GetLabel(), killCam.GetFrames())
	if err == nil {
		p.camera = killCam.Slot
	}
	return p, err
}

// First is the first tick.
func (p *WorldPlayback) First() uint32 { return p.frames[0].Tick }

// Last is the last in which anything changed.
func (p *WorldPlayback) Last() uint32 { return p.frames[len(p.frames)-1].Tick }

// ShownTick is where the playback stands, with its fraction.
func (p *WorldPlayback) ShownTick() float64 { return p.position }

// Seek makes the next Advance go to a tick. The events and verdicts on the way are left out.
func (p *WorldPlayback) Seek(tick uint32) { p.position, p.cuts = p.clamp(float64(tick)), true }

func (p *WorldPlayback) clamp(tick float64) float64 {
	return max(float64(p.First()), min(tick, float64(p.Last())))
}

// Players gives all who appear in the recording, by slot.
func (p *WorldPlayback) Players() map[wire.Slot]*wire.Player {
	players := map[wire.Slot]*wire.Player{}
	for _, frame := range p.frames {
		for _, who := range frame.Players {
			players[wire.Slot(who.GetSlot())] = who
		}
	}
	return players
}

// Entities lists those in view after the last World, in order of id.
func (p *WorldPlayback) Entities() []*wire.Entity { return p.player.Entities() }

// Advance does a frame's work; now is the time since any fixed moment. A WorldView calls it.
func (p *WorldPlayback) Advance(now time.Duration) {
	before, moved := p.position, p.Speed*(now-p.last).Seconds()*p.tickRate
	if p.last = now; !p.cuts && !p.Paused && !math.IsNaN(moved) {
		p.position = p.clamp(before + moved)
	}
	if p.cuts || p.position < math.Floor(before) || p.player.Slot != uint32(p.View) {
		p.cut()
	}
	// One tick ahead, so that there is motion to draw.
	for p.next < len(p.frames) && float64(p.frames[p.next].Tick) <= math.Ceil(p.position) {
		frame := p.applyNext()
		if world := p.player.Show(false); world != nil {
			p.events = append(p.events, world)
		}
		p.tell(frame)
	}
}

func (p *WorldPlayback) advance(now time.Duration) { p.Advance(now) }

// cut plays from the last keyframe in silence, and gives one World for all that has changed.
func (p *WorldPlayback) cut() {
	tick := uint32(p.position)
	p.welcome.Entity = max(2*cmp.Or(uint32(p.View), p.camera), 1) - 1
	until := sort.Search(len(p.frames), func(i int) bool { return p.frames[i].Tick > tick })
	for p.next = until - 1; !p.frames[p.next].Keyframe; {
		p.next--
	}
	from := p.next
	for p.player.Slot = uint32(p.View); p.next < until; {
		p.applyNext()
	}
	world := p.player.Show(true)
	if world == nil {
		world = new(wire.World)
	}
	world.Tick, p.events = tick, append(p.events, world)
	for _, frame := range p.frames[from:until] {
		if p.cuts && frame.Tick == tick {
			p.tell(frame)
		}
	}
	p.cuts = false
}

func (p *WorldPlayback) applyNext() *wire.Frame {
	frame := p.frames[p.next]
	if p.next++; frame.Keyframe || !p.damaged {
		err := p.player.Apply(frame)
		if p.damaged = err != nil; p.damaged {
			p.events = append(p.events, &Fault{fmt.Errorf("%w: %w", ErrMalformed, err)})
		}
	}
	return frame
}

func (p *WorldPlayback) tell(frame *wire.Frame) {
	for _, notice := range p.player.Heard(frame) {
		if notice.GetEvent() != nil {
			p.events = append(p.events, notice.Event)
		} else if notice.GetVerdict() != nil {
			p.events = append(p.events, notice.Verdict)
		}
	}
}

// Poll gives the next *wire.World, *wire.Event, *wire.Verdict or *Fault, or nil if none is waiting.
func (p *WorldPlayback) Poll() Event {
	if len(p.events) == 0 {
		return nil
	}
	event := p.events[0]
	p.events[0], p.events = nil, p.events[1:]
	return event
}

// Welcome has the match's label, and the entity of the player whose view is shown.
func (p *WorldPlayback) Welcome() *wire.Welcome { return p.welcome }

// Send drops the message.
func (p *WorldPlayback) Send(proto.Message) error { return nil }

// Map is that of Maps.
func (p *WorldPlayback) Map(ctx context.Context, name string) (*walls.Map, error) {
	if p.Maps == nil {
		return walls.New(nil)
	}
	return p.Maps.Map(ctx, name)
}
