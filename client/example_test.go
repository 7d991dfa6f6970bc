package client_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/replay"
	"github.com/douki/douki/rng"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

// race is a whole lockstep game: each op rolls a die, and moves its player that far.
type race struct {
	Seed      uint32
	Distances [8]uint32
}

func (r *race) Step(turn *wire.Turn) {
	for _, input := range turn.Inputs {
		dice := rng.NewStream(r.Seed, 0).At(turn.Turn, input.Slot)
		for range input.Ops {
			r.Distances[(input.Slot-1)%8] += 1 + dice.Below(6)
		}
	}
}

func (r *race) Save() []byte {
	state, _ := binary.Append(nil, binary.LittleEndian, r) // It cannot fail on fixed-size fields.
	return state
}

func (r *race) Load(state []byte) error {
	_, err := binary.Decode(state, binary.LittleEndian, r)
	return err
}

// This example needs a server, such as the one that `make run` starts.
func Example() {
	ctx := context.Background()
	server := client.Server{Addresses: []string{"http://127.0.0.1:7350"}}
	user, err := client.Authenticate(ctx, server, "a-device-id-of-10-bytes-or-more")
	if err != nil {
		log.Fatal(err)
	}
	ref, err := user.Find(ctx, `{"preset": "hybrid"}`)
	if err != nil {
		log.Fatal(err)
	}
	match, err := user.Join(ctx, ref, client.JoinOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer match.Close()

	for event := range match.Events() {
		switch e := event.(type) {
		case *wire.Start:
			fmt.Println("seed", e.Seed)
			if err := match.Send(&wire.Input{Turn: 3, Ops: [][]byte{[]byte("hello")}}); err != nil {
				fmt.Println("not sent:", err)
			}
		case *wire.Turn:
			fmt.Println("turn", e.Turn, e.Inputs)
		case *wire.World:
			fmt.Println(len(match.View()), "entities in sight")
		case client.Status:
			fmt.Println(e.State, e.Err)
		}
	}
}

// runRace plays a match, live or replayed, until it closes.
func runRace(match *client.Match, frames <-chan time.Time, pressed func() bool) (*race, error) {
	game := new(race)
	runner, err := client.NewRunner(match, func(start *wire.Start) smooth.Game {
		game.Seed = start.Seed
		return game
	}, client.RunnerOptions{})
	if err != nil {
		return nil, err
	}
	began := time.Now()
	for range frames {
		if pressed() {
			if err := runner.Queue([]byte("roll")); err != nil {
				fmt.Println("not queued:", err)
			}
		}
		events, err := runner.Update(time.Since(began))
		if err != nil {
			return nil, err
		}
		for _, event := range events {
			if status, ok := event.(client.Status); ok && status.State == client.Closed {
				return game, status.Err
			}
		}
		// Draw the game here, runner.Fraction() of the way through its last step.
	}
	return game, nil
}

func ExamplePlay() {
	file, err := os.Open("../replay/testdata/v1.douki")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	match, err := client.Play(file)
	if err != nil {
		log.Fatal(err)
	}
	defer match.Close()

	end, err := client.Await[*wire.End](context.Background(), match)
	fmt.Printf("%s %v\n", end.GetResult(), err)
	// Output: ann wins <nil>
}

// rolls gives turns in which two players take it in turns to roll.
func rolls(count uint32) (turns []*wire.Turn) {
	for turn := range count {
		roll := &wire.SlotInput{Slot: 1 + turn%2, Ops: [][]byte{[]byte("roll")}}
		turns = append(turns, &wire.Turn{Turn: turn + 1, Inputs: []*wire.SlotInput{roll}})
	}
	return turns
}

// A recording stands in here for a live match, which a runner plays in the same way.
func ExampleRunner() {
	var file bytes.Buffer
	recording, err := replay.NewWriter(&file, `{"douki": 1, "tick_rate": 60, "lockstep": {}}`, &wire.Start{Seed: 6260})
	if err != nil {
		log.Fatal(err)
	}
	for _, turn := range rolls(40) {
		_ = recording.WriteTurn(turn) // Finish reports any error.
	}
	if err := recording.Finish(&wire.End{Reason: wire.EndFinished}); err != nil {
		log.Fatal(err)
	}
	match, err := client.Play(&file)
	if err != nil {
		log.Fatal(err)
	}
	defer match.Close()

	game, err := runRace(match, time.Tick(time.Second/60), func() bool { return false })
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(game.Distances[:2])
	// Output: [78 78]
}

func Example_syncTest() {
	err := smooth.SyncTest(&race{Seed: 6260}, rolls(1000))
	fmt.Println(err)
	// Output: <nil>
}

// newChess stands for a studio's own game.
var newChess func(*wire.Start) smooth.Referee

func ExampleWorker() {
	ctx := context.Background()
	worker := client.Worker{
		Server:     client.Server{Addresses: []string{"http://10.0.0.1:7350", "http://10.0.0.2:7350"}},
		HTTPKey:    os.Getenv("NAKAMA_HTTP_KEY"),
		Name:       "chess",
		NewReferee: func(start *wire.Start, _ string) smooth.Referee { return newChess(start) },
		OnError:    func(err error) { log.Print(err) },
	}
	log.Fatal(worker.Run(ctx))
}

// pad and block stand for a game's own controls.
var (
	pad   interface{ Buttons() byte }
	block byte
)

func ExampleNewLocal() {
	local := client.NewLocal(client.LocalOptions{
		TickRate: 60,
		Players:  []*wire.Player{{Username: "You"}, {Username: "Dummy"}},
		Others: func(uint32) []*wire.SlotInput {
			return []*wire.SlotInput{{Slot: 2, Ops: [][]byte{{block}}}}
		},
	})
	options := client.RunnerOptions{Rollback: 8, RepeatOps: true, Input: func(uint32) []byte { return []byte{pad.Buttons()} }}
	runner, err := client.NewRunner(local, func(start *wire.Start) smooth.Game { return newChess(start) }, options)
	for began := time.Now(); err == nil; time.Sleep(time.Second / 60) {
		_, err = runner.Update(time.Since(began))
	}
}

// This example needs a server, such as the one that `make run` starts.
func ExampleWorldView() {
	ctx := context.Background()
	user, err := client.Authenticate(ctx, client.Server{Addresses: []string{"http://127.0.0.1:7350"}}, "a-device-id-of-10-bytes-or-more")
	if err != nil {
		log.Fatal(err)
	}
	ref, err := user.Find(ctx, `{"preset": "mmo"}`)
	if err != nil {
		log.Fatal(err)
	}
	match, err := user.Join(ctx, ref, client.JoinOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer match.Close()
	view, err := client.NewWorldView(match, client.WorldViewOptions{})
	if err != nil {
		log.Print(err)
		return
	}
	view.Steer(1, 0)
	for began := time.Now(); time.Since(began) < time.Second; time.Sleep(time.Second / 60) {
		view.Update(time.Since(began))
		for _, e := range view.Entities() {
			fmt.Println(e.ID, e.X, e.Y)
		}
	}
}
