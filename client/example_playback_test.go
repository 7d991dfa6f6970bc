package client_test

import (
	"fmt"
	"log"
	"os"
	"time"

	"github.com/douki/douki/client"
)

func ExampleWorldPlayback() {
	file, err := os.Open("../replay/testdata/v2.douki")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	recording, err := client.ReadRecording(file)
	if err != nil {
		log.Print(err)
		return
	}

	playback, err := client.NewWorldPlayback(recording.Label, recording.Frames)
	if err != nil {
		log.Print(err)
		return
	}
	view, _ := client.NewWorldView(playback, client.WorldViewOptions{})
	playback.View = 1
	playback.Seek(21)
	for _, now := range []time.Duration{0, time.Second} {
		view.Update(now)
		hero, _ := view.Own()
		fmt.Println(playback.ShownTick(), hero.X)
	}
	// Output:
	// 21 10
	// 31 15
}
