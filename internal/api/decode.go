package api

import (
	"context"
	"encoding/json"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/douki/douki/internal/cluster"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/delta"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/schema"
)

// maxDifferences is how many are listed for each desync.
const maxDifferences = 200

// encoded is a game's own bytes, which its declaration can put into words.
type encoded struct {
	// Label is that of the match, and says which game it is.
	Label json.RawMessage `json:"label"`
	// Kind is that of the entity whose state is in the request's data. Without one, that is the match's state.
	Kind *uint32 `json:"kind"`
	// PrivateState is set to see the entity as its owner does.
	PrivateState *[]byte  `json:"private_state"`
	Ops          [][]byte `json:"ops"`
}

type decoded struct {
	Kinds  map[uint32]string `json:"kinds"`
	Radii  map[uint32]uint32 `json:"radii"`
	Fields json.RawMessage   `json:"fields,omitempty"`
	// Ops has a null for each that the game does not declare.
	Ops []*decodedOp `json:"ops,omitempty"`
}

type decodedOp struct {
	Name   string          `json:"name"`
	Fields json.RawMessage `json:"fields"`
}

// schemaOf is nil for a game whose declaration this node does not have.
func (a actions) schemaOf(label json.RawMessage) (*schema.Schema, error) {
	c, err := config.ParseLabel(string(label))
	if err != nil {
		return nil, failure.New(failure.InvalidArgument, "label: %v", err)
	}
	return cluster.FleetOf(a.node).Schema(c), nil
}

// decode reads what a replay holds. No replay has the fields that are the server's alone.
func (a actions) decode(request adminRequest) (*decoded, error) {
	declared, err := a.schemaOf(request.Label)
	answer := &decoded{Kinds: declared.KindNames(), Radii: map[uint32]uint32{}}
	if declared == nil {
		return answer, err
	}
	for kind, m := range declared.Kinds {
		answer.Radii[kind] = m.Radius
	}
	switch {
	case request.Kind == nil:
		answer.Fields = fieldsOf(declared.Match, request.Data, schema.Everyone)
	case request.PrivateState == nil:
		answer.Fields = fieldsOf(declared.Kinds[*request.Kind], request.Data, schema.Everyone)
	default:
		answer.Fields = fieldsOf(declared.Kinds[*request.Kind], delta.Overlay(request.Data, *request.PrivateState), schema.Owner)
	}
	answer.Ops = make([]*decodedOp, len(request.Ops))
	for i, op := range request.Ops {
		if number, size := protowire.ConsumeVarint(op); size > 0 && number == uint64(uint32(number)) {
			m := declared.Ops[uint32(number)]
			if fields := fieldsOf(m, op[size:], schema.Server); fields != nil {
				answer.Ops[i] = &decodedOp{m.Name, fields}
			}
		}
	}
	return answer, nil
}

// fieldsOf is nil for a message that is nil, and for bytes that are not one.
func fieldsOf(m *schema.Message, data []byte, party schema.Party) json.RawMessage {
	if m == nil {
		return nil
	}
	canonical, err := m.Parse(data)
	if err != nil {
		return nil
	}
	return m.AppendJSON(nil, canonical, party)
}

// desync has its states, or else how they differ.
type desync struct {
	journal.Evidence
	Differences []string `json:"differences,omitempty"`
}

// desyncs compares the states if it is given the match's label.
func (a actions) desyncs(ctx context.Context, request adminRequest) (list []desync, _ error) {
	key, err := (keyed{request.Key}).key()
	var declared *schema.Schema
	if err == nil && request.Label != nil {
		declared, err = a.schemaOf(request.Label)
	}
	if err != nil {
		return nil, err
	}
	evidence, err := a.node.Store.Evidence(ctx, key)
	if err != nil {
		return nil, a.node.StorageFailure(key, err)
	}
	var state *schema.Message
	if declared != nil {
		state = declared.Lockstep
	}
	for _, e := range evidence {
		d := desync{Evidence: e}
		if request.Label != nil {
			d.Differences, d.State, d.Expected = schema.Diff(state, e.State, e.Expected, maxDifferences), nil, nil
		}
		list = append(list, d)
	}
	return list, nil
}
