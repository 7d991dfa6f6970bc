package effects_test

import (
	"testing"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/effects"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/rules"
)

type idle struct{}

func (idle) Start(*game.Match) {}

// Package game has the tests of effects in a whole match.
func TestOneSaveTakesOnlySoMany(t *testing.T) {
	runner := rules.New(idle{}, rules.Setup{})
	book, sent := effects.New(runner, journal.New(&config.Match{}, false)), 0
	for runner.Match().Send(game.Mail{Zone: "town"}) == nil {
		sent++
	}
	var record journal.Record
	book.AddTo(&record)
	if err := runner.Match().Send(game.Mail{Zone: "town"}); sent != 4096 || len(record.Letters) != sent || err != nil {
		t.Errorf("%d were sent and %d saved, and then: %v", sent, len(record.Letters), err)
	}
}
