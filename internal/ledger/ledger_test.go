package ledger_test

import (
	"testing"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/ledger"
)

func TestAnUpdateIsWholeAndLeavesACloneAlone(t *testing.T) {
	l := new(ledger.Ledger)
	l.SetWallet("ann", game.Wallet{"gems": 3})
	clone := l.Clone()
	for _, value := range []string{"first", "second"} {
		_, _, _ = l.MultiUpdate(t.Context(), nil, []*runtime.StorageWrite{{Collection: "c", Key: "k", Value: value}}, nil,
			[]*runtime.WalletUpdate{{UserID: "ann", Changeset: game.Wallet{"gems": -2}}}, true)
	}
	if l.Wallet("ann")["gems"] != 1 || l.Object("c", "k", "") != "first" || clone.Wallet("ann")["gems"] != 3 || clone.Object("c", "k", "") != "" {
		t.Errorf("got %+v, and the clone %+v", l, clone)
	}
}
