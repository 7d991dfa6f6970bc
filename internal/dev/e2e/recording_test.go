package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/douki/douki/client"
	"github.com/douki/douki/internal/dev/devserver"
	"github.com/douki/douki/wire"
)

// moveTo waits until the player has seen themselves there.
func moveTo(t *testing.T, match *client.Match, x int32) {
	t.Helper()
	check(t, match.Send(&wire.Move{Seq: uint32(x), X: x, Y: 7}))
	for !slices.ContainsFunc(match.View(), func(e *wire.Entity) bool { return e.Id == match.Welcome().Entity && e.X == x }) {
		await[*wire.World](t, match)
	}
}

// walkOf plays a recording from a player's view, and lists where they stood.
func walkOf(t *testing.T, recording *client.Recording, slot wire.Slot) (places []int32) {
	t.Helper()
	playback, err := client.NewWorldPlayback(recording.Label, recording.Frames)
	check(t, err)
	playback.View = slot
	for now := time.Duration(0); playback.ShownTick() < float64(playback.Last()); now += 10 * time.Millisecond {
		playback.Advance(now)
		for _, e := range playback.Entities() {
			if e.Slot == uint32(slot) && e.Y == 7 {
				places = append(places, e.X)
			}
		}
	}
	return slices.Compact(places)
}

func TestARecordedWorld(t *testing.T) {
	t.Parallel()
	server := startServer(t, devserver.Options{Env: map[string]string{"DOUKI_MAX_LOG_MB": "1"}})
	ann, bob := newUser(t, server.URL()), newUser(t, server.URL())
	end := func(ref client.Ref) {
		if status, body := serverRPC(t, server, "douki_admin", `{"action": "end", "key": "`+ref.Key+`"}`); status != http.StatusOK {
			t.Fatal(body)
		}
	}
	soFar := func(ref client.Ref) string {
		_, body := serverRPC(t, server, "douki_replay", `{"live": true, "key": "`+ref.Key+`"}`)
		return body
	}

	ref := create(t, ann, `{"preset": "fps", "durable": true, "world": {"max_speed": 0, "record": true}}`)
	first := join(t, ann, ref, client.JoinOptions{})
	await[*wire.World](t, first)
	late := join(t, bob, ref, client.JoinOptions{})
	await[*wire.World](t, late)
	moveTo(t, first, 100)
	moveTo(t, late, 200)
	late.Close()
	wantStatus(t, ann, "douki_replay", keyPayload(ref), http.StatusBadRequest, "has not ended")
	wantStatus(t, ann, "douki_replay", `{"live": true, "key": "`+ref.Key+`"}`, http.StatusForbidden, "live")
	eventually(t, "the operator sees the move", func() bool { return strings.Contains(soFar(ref), `"x":200,"y":7`) })

	server.Kill()
	check(t, server.Restart(soon(t)))
	for await[client.Status](t, first).State != client.Connected { //nolint:revive // It only waits.
	}
	moveTo(t, first, 300)
	end(ref)
	await[*wire.End](t, first)

	var file bytes.Buffer
	check(t, bob.SaveReplay(soon(t), ref.Key, &file))
	saved, err := client.ReadRecording(&file)
	if check(t, err); fmt.Sprint(walkOf(t, saved, 1), walkOf(t, saved, 2)) != "[100 300] [200]" {
		t.Errorf("through a crash, the two walked %v and %v", walkOf(t, saved, 1), walkOf(t, saved, 2))
	}

	stranger := newUser(t, server.URL())
	wantStatus(t, stranger, "douki_replay", keyPayload(ref), http.StatusNotFound, "not one of its players")
	token, err := ann.Share(soon(t), ref.Key)
	check(t, err)
	who := saved.Frames[slices.IndexFunc(saved.Frames, func(f *wire.Frame) bool {
		return slices.ContainsFunc(f.Players, func(p *wire.Player) bool { return p.Slot == 2 })
	})].Players
	erased := who[len(who)-1]
	if status, body := serverRPC(t, server, "douki_admin", `{"action": "erase", "user_id": "`+erased.UserId+`"}`); status != http.StatusOK {
		t.Fatal(body)
	}
	shared, err := stranger.Recording(soon(t), ref.Key, token)
	check(t, err)
	if all := string(wire.Protobuf.Marshal(&wire.Frames{Frames: shared.Frames})); strings.Contains(all, erased.UserId) || strings.Contains(all, erased.Username) ||
		!strings.Contains(all, shared.Start.Players[0].UserId) || fmt.Sprint(walkOf(t, shared, 2)) != "[200]" {
		t.Error("the shared recording names the erased player, or has lost the other or their walk")
	}

	// A match with both turns and a world, whose recording takes several pages and then reaches its limit.
	ref = create(t, ann, `{"tick_rate": 60, "sender_kb_per_sec": 512, "world": {"max_speed": 0, "record": true}}`)
	match := join(t, ann, ref, client.JoinOptions{})
	await[*wire.World](t, match)
	moveTo(t, match, 100)
	for range 560 / 4 {
		for range 4 {
			check(t, match.Send(&wire.ClientEvent{Data: make([]byte, 2000)}))
		}
		for range 4 {
			await[*wire.Event](t, match)
		}
		time.Sleep(40 * time.Millisecond) // To stay under the limit on messages.
	}
	moveTo(t, match, 400)
	end(ref)
	full, err := ann.Recording(soon(t), ref.Key, "")
	if check(t, err); len(full.Turns) == 0 || !full.Frames[len(full.Frames)-1].Full || fmt.Sprint(walkOf(t, full, 1)) != "[100]" {
		t.Errorf("it has %d turns and the walk %v, or is not full", len(full.Turns), walkOf(t, full, 1))
	}
	var page struct {
		Cursor string
		Full   bool
		Worlds []struct{ Entered []any }
	}
	entered := 0
	for more := true; more; more = page.Cursor != "" {
		_, body := serverRPC(t, server, "douki_replay", `{"key": "`+ref.Key+`", "cursor": "`+page.Cursor+`"}`)
		page.Cursor, page.Worlds = "", nil
		check(t, json.Unmarshal([]byte(body), &page))
		for _, world := range page.Worlds {
			entered += len(world.Entered)
		}
	}
	if entered != 1 || !page.Full {
		t.Errorf("in plain JSON the player enters %d times, and full is %v", entered, page.Full)
	}
}

func TestTheOperatorSavesTheRecordingOfASleepingZone(t *testing.T) {
	t.Parallel()
	server := sharedServer(t)
	user, zone := newUser(t, server.URL()), strings.ToLower(rand.Text())
	config := `{"preset": "fps", "zone": "` + zone + `", "durable": true, "empty_timeout_sec": 1, "world": {"max_speed": 0, "record": true}}`
	var ref client.Ref
	for _, x := range []int32{100, 200} {
		if _, body := serverRPC(t, server, "douki_find", config); json.Unmarshal([]byte(body), &ref) != nil || ref.ID == "" {
			t.Fatal(body)
		}
		match := join(t, user, ref, client.JoinOptions{})
		await[*wire.World](t, match)
		moveTo(t, match, x)
		match.Close()
		eventually(t, "the zone sleeps", func() bool {
			status, _ := serverRPC(t, server, "douki_admin", `{"action": "inspect", "key": "`+ref.Key+`"}`)
			return status == http.StatusNotFound
		})
	}
	douki := buildCommandLine(t, server.URL())
	douki.expect(2, "has not ended", "replay", "get", ref.Key)
	douki.expect(2, "no clip 1", "replay", "get", ref.Key, "--clip", "1")
	douki.expect(0, "frames as zone.douki", "replay", "get", ref.Key, "--live", "-o", "zone.douki")
	douki.expect(0, "ticks    1 to", "replay", "info", "zone.douki")
	douki.expect(0, "verified its checksums", "replay", "verify", "zone.douki")
	douki.expect(0, "no turn differs", "replay", "diff", "zone.douki", "zone.douki")
	file, err := os.ReadFile(filepath.Join(douki.dir, "zone.douki"))
	check(t, err)
	saved, err := client.ReadRecording(bytes.NewReader(file))
	if check(t, err); fmt.Sprint(walkOf(t, saved, 1)) != "[100 200]" {
		t.Errorf("across a sleep, the player walked %v", walkOf(t, saved, 1))
	}
}
