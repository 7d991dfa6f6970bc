// Command phone is a game on default options. Phone.cs and client/js/test/e2e/phone.ts are the same in their languages.
// Its arguments are a host, a port, a device id, a name, and a match id or "rejoin".
//
// Five times a second it makes a new word. In lockstep that is an op, and in a world both an event and a command.
// It prints what becomes of each. It reads the orders pause, resume, network, and rest, after which it makes no more words.
// While it is paused it runs no frames.
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/sync/smooth"
	"github.com/douki/douki/wire"
)

type still struct{}

func (still) Step(*wire.Turn)   {}
func (still) Save() []byte      { return []byte{0} }
func (still) Load([]byte) error { return nil }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx, address, device, name, matchID := context.Background(), net.JoinHostPort(os.Args[1], os.Args[2]), os.Args[3], os.Args[4], os.Args[5]
	user := must(client.Authenticate(ctx, client.Server{Addresses: []string{address}}, device))
	var match *client.Match
	if matchID == "rejoin" {
		match = must(user.Rejoin(ctx, client.JoinOptions{}))
	} else {
		match = must(user.Join(ctx, client.Ref{ID: matchID}, client.JoinOptions{}))
	}
	var runner *client.Runner
	if match.Welcome().Entity == 0 {
		runner = must(client.NewRunner(match, func(*wire.Start) smooth.Game { return still{} }, client.RunnerOptions{}))
	}
	orders := make(chan string)
	go func() {
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			orders <- lines.Text()
		}
		os.Exit(0)
	}()

	frames, began, rests := time.Tick(20*time.Millisecond), time.Now(), false
	for frame := 0; ; frame++ {
		select {
		case order := <-orders:
			if rests = order == "rest"; order == "network" {
				user.NetworkChanged()
			}
			user.SetPaused(order == "pause")
			if fmt.Println("did", order); order == "pause" {
				user.SetPaused(<-orders != "resume")
				fmt.Println("did resume")
			}
		case <-frames:
		}
		if runner != nil {
			for _, event := range must(runner.Update(time.Since(began))) {
				report(event)
			}
		}
		for runner == nil && len(match.Events()) > 0 {
			report(match.Poll())
		}
		if !rests && frame%10 == 0 {
			act(match, runner, fmt.Sprint(name, ".", frame/10))
		}
	}
}

func act(match *client.Match, runner *client.Runner, word string) {
	if runner != nil {
		fmt.Println("sent", must(word, runner.Queue([]byte(word))))
		return
	}
	if match.Send(&wire.ClientEvent{Data: []byte(word)}) == nil {
		fmt.Println("sent", word)
	}
	fmt.Println("given", word)
	go func() {
		_, err := match.Command(context.Background(), []byte(word))
		fmt.Println(map[bool]string{true: "ran", false: "failed"}[err == nil], word)
	}()
}

func report(event client.Event) {
	switch event := event.(type) {
	case client.Status:
		fmt.Println("status", event.State)
	case client.Lost:
		fmt.Println("lost", string(event.Message.(*wire.ClientEvent).Data))
	case client.Undone:
		fmt.Println("undone", event.Count)
	case *client.Dropped:
		for _, op := range event.Ops {
			fmt.Println("lost", string(op))
		}
	}
}
