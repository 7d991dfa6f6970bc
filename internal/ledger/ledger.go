// Package ledger is Nakama's wallets, storage, notifications and leaderboards in memory, as far as effects use them.
// It is for gametest and the simulator.
package ledger

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/heroiclabs/nakama-common/api"
	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
)

// Ledger is empty as its zero value, in which every user exists. It is not safe for concurrent use.
type Ledger struct {
	Notifications []game.Notification
	Scores        []game.Score

	// No wallet is changed in place.
	wallets map[string]game.Wallet
	objects map[objectID]string
}

type objectID struct{ collection, key, userID string }

// Clone gives a copy that shares nothing which changes.
func (l *Ledger) Clone() *Ledger {
	return &Ledger{slices.Clip(l.Notifications), slices.Clip(l.Scores), maps.Clone(l.wallets), maps.Clone(l.objects)}
}

// Wallet gives a copy of a user's.
func (l *Ledger) Wallet(userID string) game.Wallet {
	wallet := game.Wallet{}
	maps.Copy(wallet, l.wallets[userID])
	return wallet
}

// SetWallet replaces it.
func (l *Ledger) SetWallet(userID string, wallet game.Wallet) {
	if l.wallets == nil {
		l.wallets = map[string]game.Wallet{}
	}
	l.wallets[userID] = maps.Clone(wallet)
}

// Object gives the value of one, or "".
func (l *Ledger) Object(collection, key, userID string) string {
	return l.objects[objectID{collection, key, userID}]
}

// MultiUpdate is Nakama's, for writes and wallets. An object's version is its value.
func (l *Ledger) MultiUpdate(_ context.Context, _ []*runtime.AccountUpdate, writes []*runtime.StorageWrite, _ []*runtime.StorageDelete,
	updates []*runtime.WalletUpdate, _ bool,
) (acks []*api.StorageObjectAck, results []*runtime.WalletUpdateResult, _ error) {
	for _, w := range writes {
		if old := l.Object(w.Collection, w.Key, w.UserID); w.Version != "" && w.Version != old && (w.Version != "*" || old != "") {
			return nil, nil, runtime.ErrStorageRejectedVersion
		}
	}
	for _, u := range updates {
		wallet := l.Wallet(u.UserID)
		for currency, amount := range u.Changeset {
			if wallet[currency] += amount; wallet[currency] < 0 {
				return nil, nil, &runtime.WalletNegativeError{UserID: u.UserID, Path: currency, Current: wallet[currency] - amount, Amount: amount}
			}
		}
		results = append(results, &runtime.WalletUpdateResult{UserID: u.UserID, Updated: wallet})
	}
	for _, result := range results {
		l.SetWallet(result.UserID, result.Updated)
	}
	if l.objects == nil {
		l.objects = map[objectID]string{}
	}
	for _, w := range writes {
		l.objects[objectID{w.Collection, w.Key, w.UserID}] = w.Value
		acks = append(acks, &api.StorageObjectAck{Collection: w.Collection, Key: w.Key, Version: w.Value})
	}
	return acks, results, nil
}

// StorageRead is Nakama's.
func (l *Ledger) StorageRead(_ context.Context, reads []*runtime.StorageRead) (objects []*api.StorageObject, _ error) {
	for _, r := range reads {
		if value := l.Object(r.Collection, r.Key, r.UserID); value != "" {
			objects = append(objects, &api.StorageObject{Collection: r.Collection, Key: r.Key, UserId: r.UserID, Value: value, Version: value})
		}
	}
	return objects, nil
}

// UsersGetId finds everyone.
func (*Ledger) UsersGetId(_ context.Context, userIDs, _ []string) (users []*api.User, _ error) { //nolint:revive // Nakama's name.
	for _, id := range userIDs {
		users = append(users, &api.User{Id: id, Username: id})
	}
	return users, nil
}

// NotificationSend is Nakama's.
func (l *Ledger) NotificationSend(_ context.Context, userID, subject string, content map[string]any, code int, _ string, _ bool) error {
	if code <= 0 {
		return fmt.Errorf("the code %d is Nakama's own", code)
	}
	l.Notifications = append(l.Notifications, game.Notification{UserID: userID, Subject: subject, Content: config.Encode(content), Code: int32(code)})
	return nil
}

// LeaderboardRecordWrite is Nakama's.
func (l *Ledger) LeaderboardRecordWrite(_ context.Context, id, userID, _ string, score, subscore int64, _ map[string]any, _ *int) (*api.LeaderboardRecord, error) {
	l.Scores = append(l.Scores, game.Score{Leaderboard: id, UserID: userID, Score: score, Subscore: subscore})
	return &api.LeaderboardRecord{}, nil
}
