package worldplay

import (
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/recording"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

// Recording is a world's. It does nothing until Begin, and so nothing in a match without world.record.
type Recording struct {
	play     *Play
	recorder *recording.Recorder
	label    func() string
	// stored is kept for a zone whose preset has stopped recording it, and may start again.
	stored journal.Progress
}

// Recording is the match's.
func (p *Play) Recording() *Recording { return &p.recording }

// Begin comes before the first tick. It gives nil unless the match is recorded.
func (r *Recording) Begin(match *config.Match, maxBytes int, label func() string) journal.Recorder {
	if !match.IsRecorded() {
		return nil
	}
	options := recording.Options{TickRate: match.TickRate, MaxBytes: maxBytes, Rolls: match.Zone != ""}
	if r.play.rules.Exist() {
		options.LookBack = world.MaxLookBack
	}
	r.recorder, r.label = recording.New(options), label
	r.play.world.Record(r.recorder)
	return r.recorder
}

// Resume takes back what Progress gave.
func (r *Recording) Resume(progress journal.Progress) {
	if r.stored = progress; r.recorder != nil {
		r.recorder.Resume(progress)
	}
}

// Progress is for a checkpoint.
func (r *Recording) Progress() journal.Progress {
	if r.recorder == nil {
		return r.stored
	}
	return r.recorder.Progress()
}

// Written counts the bytes that it has added to the database for good, on this server.
func (r *Recording) Written() int {
	if r.recorder == nil {
		return 0
	}
	return r.recorder.Written()
}

// UserIDs are those whom it may yet store.
func (r *Recording) UserIDs() (userIDs []string) {
	for _, who := range r.Cast() {
		userIDs = append(userIDs, who.UserId)
	}
	return userIDs
}

// Cast gives those same players whole.
func (r *Recording) Cast() []*wire.Player {
	if r.recorder == nil {
		return nil
	}
	return r.recorder.Cast()
}

// Stop sends the kill-cams and cuts the clips that still wait, since no tick follows.
func (r *Recording) Stop() {
	if r.recorder != nil {
		r.play.world.PassRequests()
	}
	r.work(true)
}

func (r *Recording) enter(who *wire.Player) {
	if r.recorder != nil {
		r.recorder.Enter(who)
	}
}

func (r *Recording) release(slot wire.Slot) {
	if r.recorder != nil {
		r.recorder.Release(slot)
	}
}

func (r *Recording) work(stops bool) {
	if r.recorder == nil {
		return
	}
	for _, killCam := range r.recorder.Work(stops) {
		c := r.play.clients.At(killCam.Viewer)
		if c == nil || c.IsCongested() {
			continue
		}
		for _, part := range killCam.Parts(r.label(), r.play.rules.Schema(), c.Encoding(), c.MaxPayloadBytes()) {
			r.play.clients.Send(wire.OpKillCam, []wire.Slot{c.Slot}, encoded(part))
		}
	}
}

// encoded is a payload in the encoding of its one recipient.
type encoded []byte

func (e encoded) Encode(wire.Encoding) []byte { return e }
