package cluster

import (
	"context"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/telemetry"
	"github.com/douki/douki/sync/declared"
)

// keepEvidence tries once. The states only help to find a bug, and the next desync brings others.
func (n *Node) keepEvidence(key string, e journal.Evidence) {
	log := n.Log.With(telemetry.Fields{"key": key, "turn": e.Turn, "slot": e.Slot})
	if err := n.Store.KeepEvidence(context.Background(), key, e); err != nil {
		log.Warn("Douki's storage: %v", err)
		return
	}
	log.Info("Douki has the states of a desync; `douki desync %s` compares them", key)
}

// SchemaOf gives the declaration by which a match's recording is read, or nil.
func (n *Node) SchemaOf(c config.Match) *declared.Schema { return n.Local.factory.SchemaOf(c) }
