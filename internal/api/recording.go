package api

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/playback"
	"github.com/douki/douki/internal/recording"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/wire"
)

// The forms in which douki_replay gives a world's recording.
const (
	asWorlds = "worlds"
	asFrames = "frames"
	asTurns  = "turns"
)

// worldsPageBytes is small because plain Worlds in JSON take ten times what is stored.
const worldsPageBytes = store.PageBytes / 4

// recordingReader adds a world's recording to a page that its reader may have.
type recordingReader struct {
	*API
	key     string
	reader  store.Reader
	request replayRequest
	match   config.Match
}

// addRecording takes a page after which no turns follow.
func (a *API) addRecording(ctx context.Context, page *replayPage, key string, reader store.Reader, request replayRequest) error {
	match, _ := config.ParseLabel(page.Label) // One that cannot be read says of no recording.
	if request.Clip == 0 && (!match.IsRecorded() || request.Form == asTurns) {
		if reader.NoTurns && request.Cursor != "" {
			return errBadCursor
		}
		return nil
	}
	err := recordingReader{a, key, reader, request, match}.add(ctx, page)
	if failure.Is(err, failure.NotFound) && len(page.Turns) > len("[]") {
		page.Cursor, err = store.Place{}.Cursor(), nil // The turns are sound, and the next page says what is not.
	}
	return err
}

func (r recordingReader) add(ctx context.Context, page *replayPage) error {
	from, _ := store.PlaceOf(r.request.Cursor)
	if !r.reader.NoTurns {
		from = store.Place{}
	}
	reel, err := r.read(ctx, from, page.End != nil)
	var own []uint32
	if err == nil && r.request.Form == asFrames && r.reader.UserID != "" && r.reader.Token == "" {
		own, err = r.node.Store.Recordings().SlotsOf(ctx, r.key, r.reader.UserID)
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return failure.New(failure.NotFound, "clip: the match has no clip %d", r.request.Clip)
	case errors.Is(err, store.ErrGap):
		return failure.New(failure.NotFound, "the replay was lost: %v", err)
	case err != nil:
		return r.node.StorageFailure(r.key, err)
	}
	var frames []*wire.Frame
	for _, s := range reel.Stretches {
		more, err := framesOf(s)
		if err != nil && len(frames) == 0 {
			return err
		} else if err != nil {
			reel.Next, reel.Cursor = journal.Stretch{}, store.Place{Tick: s.First, FollowsOn: true}.Cursor()
			break
		}
		frames = append(frames, more...)
	}
	if page.Cursor = reel.Cursor; r.request.Form != asFrames {
		return r.addWorlds(page, frames, reel.Next, from.FollowsOn)
	}
	isServer := r.reader.UserID == "" && r.reader.Token == ""
	for _, f := range frames {
		playback.Censor(f, func(slot uint32) bool { return isServer || slices.Contains(own, slot) })
	}
	page.Frames = listOf(frames, terse.Marshal)
	return nil
}

func (r recordingReader) read(ctx context.Context, from store.Place, ended bool) (store.Reel, error) {
	size := worldsPageBytes
	if r.request.Clip != 0 {
		return r.node.Store.Recordings().Clip(ctx, r.key, r.request.Clip)
	} else if r.request.Form == asFrames {
		size = store.PageBytes
	}
	return r.node.Store.Recordings().Page(ctx, r.key, from, size, r.match.Zone != "", ended)
}

// addWorlds also plays the next page's keyframe, since only this page knows what that changes.
func (r recordingReader) addWorlds(page *replayPage, frames []*wire.Frame, next journal.Stretch, followsOn bool) (err error) {
	var players []*wire.Player
	for _, f := range frames {
		players, page.Full = append(players, f.Players...), page.Full || f.Full
	}
	page.Players = listOf(players, func(m proto.Message) ([]byte, error) { return wire.JSON.Marshal(m), nil })
	if ahead, _ := framesOf(next); len(ahead) > 0 {
		frames = append(frames, ahead[0])
	}
	if page.Worlds, err = recording.Worlds(frames, followsOn, r.node.SchemaOf(r.match)); err != nil {
		return failure.New(failure.NotFound, "the replay was lost: %v", err)
	}
	return nil
}

func framesOf(s journal.Stretch) ([]*wire.Frame, error) {
	var frames wire.Frames
	var roster wire.Roster
	if err := errors.Join(wire.Protobuf.Unmarshal(s.Frames, &frames), wire.Protobuf.Unmarshal(s.Players, &roster)); err != nil {
		return nil, failure.New(failure.NotFound, "the replay was lost: the recording is damaged among ticks %d to %d: %v", s.First, s.Last, err)
	}
	if len(frames.Frames) > 0 {
		frames.Frames[0].Players = roster.Joined
	}
	return frames.Frames, nil
}

// terse leaves out the zeros, which would be most of a frame.
var terse = protojson.MarshalOptions{UseProtoNames: true}

func listOf[M proto.Message](messages []M, marshal func(proto.Message) ([]byte, error)) []json.RawMessage {
	list := make([]json.RawMessage, len(messages))
	for i, m := range messages {
		list[i], _ = marshal(m) // Decoding it has checked its strings.
	}
	return list
}

// clips is an action of douki_admin.
func (a actions) clips(ctx context.Context, key string) (clips []store.Clip, err error) {
	if strings.TrimSpace(key) == "" {
		key = ""
	} else if key, err = (keyed{key}).key(); err != nil {
		return nil, err
	}
	if clips, err = a.node.Store.Recordings().Clips(ctx, key); err != nil {
		return nil, a.node.StorageFailure(key, err)
	}
	return append([]store.Clip{}, clips...), nil
}
