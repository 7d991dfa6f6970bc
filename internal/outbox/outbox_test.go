package outbox_test

import (
	"context"
	"errors"
	"testing"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/ledger"
	"github.com/douki/douki/internal/outbox"
)

var charge = journal.Letter{Key: "k", Target: journal.Charge, Payload: []byte(`{"user_id": "ann", "amounts": {"gems": 2}, "to_character": true}`)}

func TestAChargeKeepsItsFirstOutcome(t *testing.T) {
	for gems, want := range map[int64]string{1: journal.Declined, 2: journal.Charged} {
		nk := new(ledger.Ledger)
		for _, now := range []int64{gems, 9} {
			nk.SetWallet("ann", game.Wallet{"gems": now})
			if outcome, err := outbox.Do(t.Context(), nk, charge, context.Context.Err); err != nil || outcome.Answer.Target != want {
				t.Fatalf("with %d gems at first: %+v, %v", gems, outcome.Answer, err)
			}
		}
		if left := nk.Wallet("ann")["gems"]; left != 9 {
			t.Errorf("the second try left %d gems", left)
		}
	}
}

func TestAnAttemptThatIsOvertakenOrNotConfirmedChangesNothing(t *testing.T) {
	nk := new(ledger.Ledger)
	nk.SetWallet("ann", game.Wallet{"gems": 9})
	lost := func(context.Context) error { return errors.New("the database has gone back") }
	overtaken := func(ctx context.Context) error {
		_, err := outbox.Do(ctx, nk, charge, context.Context.Err)
		return err
	}
	for i, confirm := range []func(context.Context) error{lost, overtaken} {
		if _, err := outbox.Do(t.Context(), nk, charge, confirm); err == nil || nk.Wallet("ann")["gems"] != []int64{9, 7}[i] {
			t.Errorf("attempt %d left %v: %v", i, nk.Wallet("ann"), err)
		}
	}
}
