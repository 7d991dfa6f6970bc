package mono_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/douki/douki/internal/dev/mono"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/sync/walls"
	"github.com/douki/douki/wire"
)

// screen is the Go twin of testdata/Screen.cs. It writes each call as a line for that, and notes what is drawn.
type screen struct {
	random *rand.Rand
	buffer *smooth.Buffer
	view   smooth.Interpolator
	steer  *smooth.SteerPredictor
	move   *smooth.MovePredictor

	now       time.Duration
	tick, seq uint32
	script    *bytes.Buffer
	drawn     [][]float64
}

func newScreen(t *testing.T, seed uint64, script *bytes.Buffer) *screen {
	s := &screen{
		random: rand.New(rand.NewPCG(seed, 0)), script: script, buffer: smooth.NewBuffer(20), move: smooth.NewMovePredictor(1, smooth.DefaultEasing()),
		steer: smooth.NewSteerPredictor(smooth.SteerConfig{
			Entity: 1, TickRate: 20, MaxSpeed: 500, Bounds: [4]int32{-300, -300, 300, 300}, Easing: smooth.DefaultEasing(),
		}),
	}
	if s.write("begin", seed%2); seed%2 == 1 {
		m, err := walls.New([]walls.Wall{{Points: [][2]int32{{40, -200}, {90, 10}, {30, 200}}, Height: 50}, {Points: [][2]int32{{-200, 0}, {0, 30}}, Door: "gate"}})
		if err != nil {
			t.Fatal(err)
		}
		s.steer.SetWalls(m)
		s.move.SetWalls(m)
	}
	return s
}

func (s *screen) write(call string, arguments ...any) {
	fmt.Fprintln(s.script, append([]any{call, s.now.Milliseconds()}, arguments...)...)
}

func (s *screen) oneIn(n int) bool { return s.random.IntN(n) == 0 }

func (s *screen) within(n int32) int32 { return s.random.Int32N(2*n+1) - n }

func (s *screen) recentSeq() uint32 { return s.seq - min(s.seq, s.random.Uint32N(3)) }

func (s *screen) receive() {
	if s.tick += 1 + s.random.Uint32N(2); s.oneIn(200) {
		s.tick = 1 // As in a match that was resumed.
	}
	update := &wire.World{Tick: s.tick, Seq: s.recentSeq(), SeqTick: s.tick - min(s.tick, s.random.Uint32N(4))}
	if s.oneIn(40) {
		update.Speed = new(400 + s.within(300))
	}
	switch s.random.IntN(30) {
	case 0:
		update.Radius = new(s.random.Uint32N(20))
	case 1:
		update.Opened = []uint32{0}
	case 2:
		update.Closed = []uint32{0}
	case 3, 4:
		update.DashTicks, update.DashX, update.DashY = new(s.random.Uint32N(6)), new(s.within(600)), new(s.within(600))
	}
	for id := uint32(1); id <= 4; id++ {
		x, y, z, yaw := s.within(280), s.within(280), 50+s.within(50), s.random.Uint32N(1<<16)
		switch s.random.IntN(20) {
		case 0:
			update.Left = append(update.Left, id)
		case 1, 2:
			update.Entered = append(update.Entered, &wire.Entity{Id: id, Kind: id + 1, Slot: id + 2, X: x, Y: y, Z: z, Yaw: yaw, State: []byte{1}})
		case 3:
			update.Changed = append(update.Changed, &wire.Changed{Id: id, State: []byte{byte(yaw)}})
		case 4:
			update.Jumped = append(update.Jumped, id)
			fallthrough
		default:
			update.Moved = append(update.Moved, &wire.Moved{Id: id, X: x, Y: y, Z: z, Yaw: yaw})
			update.Waits = append(update.Waits, uint32(max(s.within(3), 0)))
		}
	}
	s.write("world", base64.StdEncoding.EncodeToString(wire.Protobuf.Marshal(update)))
	s.buffer.Arrived(update.Tick, s.now)
	s.view.Receive(update)
	s.steer.Receive(update, s.now)
	s.move.Receive(update)
}

func (s *screen) act() {
	dx, dy := s.within(1500), s.within(1500)
	s.write("act", dx, dy)
	s.seq = s.steer.Steer(dx, dy, s.now).Seq
	if dx%8 == 0 {
		s.steer.Dash(dy, dx, 4, s.now)
	}
	s.move.Step(float64(dx)/16, float64(dy)/16)
	move := s.move.Move()
	s.drawn = append(s.drawn, []float64{float64(s.seq), float64(move.GetSeq()), float64(move.GetX()), float64(move.GetY()), float64(move.GetZ()), float64(move.GetYaw()), float64(move.GetEpoch())})
}

func (s *screen) correct() {
	correction := &wire.Correction{Seq: s.recentSeq(), X: s.within(280), Y: s.within(280), Z: 50 + s.within(50), Epoch: new(s.tick)}
	s.write("correct", correction.Seq, correction.X, correction.Y, correction.Z, s.tick)
	s.steer.Correct(correction, s.now)
	s.move.Correct(correction, s.now)
}

func (s *screen) draw() {
	// The view gets a rounded tick, so that the last bit of an exponential cannot decide what is due.
	tick := s.buffer.Tick(s.now)
	rounded := math.Round(tick * 64)
	s.write("draw", int(rounded))
	steered, _ := s.steer.At(s.now)
	moved, _ := s.move.At(s.now)
	speed, _ := s.move.Speed()
	row := []float64{tick, steered.X, steered.Y, moved.X, moved.Y, float64(speed)}
	for _, e := range s.view.At(rounded / 64) {
		pose := s.view.Pose(e.ID)
		row = append(row, float64(e.ID), float64(e.Kind), float64(e.Slot), float64(e.State[0]), e.X, e.Y, pose.Z, pose.Yaw, float64(s.view.ShownFor(e.ID)))
	}
	s.drawn = append(s.drawn, append(row, float64(s.view.Shown())))
}

func (s *screen) frame() {
	if s.now += time.Duration(5+s.random.IntN(25)) * time.Millisecond; s.oneIn(300) {
		s.now += time.Second
	}
	if s.oneIn(4) {
		s.receive()
	}
	if s.oneIn(6) {
		s.act()
	}
	if s.oneIn(50) {
		s.correct()
	}
	s.draw()
}

func TestSmoothingDrawsWhatGoDraws(t *testing.T) {
	var script bytes.Buffer
	var want [][]float64
	for seed := range uint64(6) {
		s := newScreen(t, seed, &script)
		for range 2000 {
			s.frame()
		}
		want = append(want, s.drawn...)
	}
	cmd, err := mono.Command(t.Context(), []string{"internal/dev/mono/testdata/Screen.cs"})
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stdin, cmd.Stderr = &script, t.Output()
	output, err := cmd.Output()
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	if err != nil || len(lines) != len(want) {
		t.Fatalf("got %d lines of %d: %v", len(lines), len(want), err)
	}
	for i, line := range lines {
		fields := strings.Fields(line)
		same := len(fields) == len(want[i])
		for j := 0; same && j < len(fields); j++ {
			var got float64
			_, err := fmt.Sscan(fields[j], &got)
			same = err == nil && math.Abs(got-want[i][j]) < 1e-6
		}
		if !same {
			t.Fatalf("line %d:\n got %v\nwant %v", i+1, fields, want[i])
		}
	}
}
