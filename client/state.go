package client

import (
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
)

// SetState sends all the fields of the player's declared state that are written_by its owner, and ignores the rest.
func (m *Match) SetState(own declared.Message) error {
	return m.Send(&wire.SetState{State: own.Declaration().Own(own.Append(nil))})
}
