package journal

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/douki/douki/internal/erasure"
)

// Erase keeps a user out of every record from now on, until they take a seat again. The caller sees to the log.
func (j *Journal) Erase(e erasure.Erasure) {
	j.recall(e.UserID)
	j.erasures, j.stateChanged, j.wroteState = append(j.erasures, e), true, nil
}

// HasErased reports whether a user is being kept out.
func (j *Journal) HasErased(userID string) bool {
	return slices.ContainsFunc(j.erasures, func(e erasure.Erasure) bool { return e.UserID == userID })
}

func (j *Journal) recall(userID string) {
	j.erasures = slices.DeleteFunc(j.erasures, func(e erasure.Erasure) bool { return e.UserID == userID })
}

// without takes a record that has just been made, whose JSON is therefore sound.
func (r Record) without(e erasure.Erasure) Record {
	r.Label, r.MadeBy = e.Text(r.Label), e.Text(r.MadeBy)
	r.Players = slices.DeleteFunc(r.Players, func(userID string) bool { return userID == e.UserID })
	r.Call, _ = e.JSON(r.Call)
	r.Settlement = e.Bytes(r.Settlement)
	if e.IsInJSON(r.State) {
		r.State, _ = e.JSON(r.State)
	}
	for i, letter := range r.Letters {
		if e.IsInJSON(letter.Payload) {
			r.Letters[i].Payload, _ = e.JSON(letter.Payload)
			r.Letters[i].Address = e.Text(letter.Address)
		}
	}
	for i, s := range r.Stretches {
		r.Stretches[i] = s.Without(e)
	}
	if r.Start != nil {
		r.Start = proto.CloneOf(r.Start)
		r.Start.Players = e.Players(r.Start.Players)
	}
	if r.End != nil {
		r.End = e.End(r.End)
	}
	return r
}
