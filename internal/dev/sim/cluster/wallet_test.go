package cluster

import (
	"context"

	"github.com/heroiclabs/nakama-common/api"
	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/ledger"
)

// Nakama's wallets and storage are in the same database, behind the same link. Nakama does not notice a failover.
func transact[T any](ctx context.Context, p *process, name string, transaction func(*ledger.Ledger) (T, error)) (T, error) {
	answer := make(chan T, 1) // A link may run it after its caller has given up.
	if err := p.carry(ctx, name, func() error {
		return p.sim.database.Transact(func(l *ledger.Ledger) error {
			result, err := transaction(l)
			answer <- result
			return err
		})
	}); err != nil {
		return *new(T), err
	}
	return <-answer, nil
}

func (p *process) MultiUpdate(ctx context.Context, _ []*runtime.AccountUpdate, writes []*runtime.StorageWrite, _ []*runtime.StorageDelete,
	wallets []*runtime.WalletUpdate, _ bool,
) ([]*api.StorageObjectAck, []*runtime.WalletUpdateResult, error) {
	acks, err := transact(ctx, p, "MultiUpdate", func(l *ledger.Ledger) ([]*api.StorageObjectAck, error) {
		acks, _, err := l.MultiUpdate(ctx, nil, writes, nil, wallets, true)
		return acks, err
	})
	if err == nil && len(wallets) > 0 {
		p.sim.reach("wallet changed")
	}
	return acks, nil, err
}

func (*process) UsersGetId(ctx context.Context, userIDs, _ []string) ([]*api.User, error) { //nolint:revive // Nakama's name.
	return new(ledger.Ledger).UsersGetId(ctx, userIDs, nil)
}

func (p *process) StorageRead(ctx context.Context, reads []*runtime.StorageRead) ([]*api.StorageObject, error) {
	return transact(ctx, p, "StorageRead", func(l *ledger.Ledger) ([]*api.StorageObject, error) { return l.StorageRead(ctx, reads) })
}
