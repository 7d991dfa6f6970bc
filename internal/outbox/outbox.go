// Package outbox carries out on Nakama the effects that matches have committed.
//
// A payment or a write happens exactly once because it changes a receipt in the same transaction. The receipt is opened first,
// and only then is the effect confirmed to be in the outbox. So a database that has the open receipt also has the save that
// made the effect, even after a failover; and of two nodes that try at once, only the later one's receipt is still there to be closed.
package outbox

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/heroiclabs/nakama-common/api"
	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/effects"
	"github.com/douki/douki/internal/journal"
)

const noAccount = "the user has no account"

// Nakama is the part of runtime.NakamaModule that effects need.
type Nakama interface {
	MultiUpdate(context.Context, []*runtime.AccountUpdate, []*runtime.StorageWrite, []*runtime.StorageDelete, []*runtime.WalletUpdate, bool) (
		[]*api.StorageObjectAck, []*runtime.WalletUpdateResult, error)
	StorageRead(context.Context, []*runtime.StorageRead) ([]*api.StorageObject, error)
	UsersGetId(ctx context.Context, userIDs, facebookIDs []string) ([]*api.User, error)
	NotificationSend(ctx context.Context, userID, subject string, content map[string]any, code int, sender string, persistent bool) error
	LeaderboardRecordWrite(ctx context.Context, id, userID, username string, score, subscore int64, metadata map[string]any, operator *int) (*api.LeaderboardRecord, error)
}

// Outcome is what came of an effect that need not be tried again.
type Outcome struct {
	// Refusal is why Nakama will never do it.
	Refusal string
	// Answer is the mail that the effect becomes, or nil.
	Answer *journal.Letter
}

// Do carries one effect out. confirm fails unless it is still in the outbox. After an error, it is safe to call Do again.
func Do(ctx context.Context, nk Nakama, effect journal.Letter, confirm func(context.Context) error) (Outcome, error) {
	a := attempt{nk: nk, Letter: effect, confirm: confirm}
	switch effect.Target {
	case journal.Pay, journal.Charge:
		return decoded(ctx, effect, a.pay)
	case journal.Write:
		return decoded(ctx, effect, a.write)
	case journal.Notify:
		return decoded(ctx, effect, a.notify)
	default:
		return decoded(ctx, effect, a.score)
	}
}

func decoded[T any](ctx context.Context, effect journal.Letter, do func(context.Context, T) (Outcome, error)) (Outcome, error) {
	var payload T
	if err := json.Unmarshal(effect.Payload, &payload); err != nil {
		return Outcome{}, err
	}
	return do(ctx, payload)
}

type attempt struct {
	journal.Letter
	nk      Nakama
	confirm func(context.Context) error
}

// receipt is open while it has an Attempt.
type receipt struct {
	Attempt string `json:"attempt,omitempty"`
	Refusal string `json:"refusal,omitempty"`
}

func (a attempt) pay(ctx context.Context, order effects.Order) (Outcome, error) {
	user, err := a.user(ctx, order.UserID)
	if err != nil {
		return Outcome{}, err
	}
	update := &runtime.WalletUpdate{UserID: order.UserID, Changeset: game.Wallet{}, Metadata: map[string]any{"douki_effect": a.Key, "note": order.Note}}
	for currency, amount := range order.Amounts {
		if update.Changeset[currency] = amount; a.Target == journal.Charge {
			update.Changeset[currency] = -amount
		}
	}
	if order.Refusal = noAccount; user != nil {
		order.Refusal, err = a.once(ctx, nil, update)
	}
	answer := journal.Letter{Target: journal.Refused, Address: order.Zone, Payload: []byte(config.Encode(order.Payment))}
	switch {
	case a.Target == journal.Charge && order.Refusal == "":
		answer.Target = journal.Charged
	case a.Target == journal.Charge:
		answer.Target = journal.Declined
	case order.Refusal == "":
		return Outcome{}, err
	}
	if order.ToCharacter && user != nil {
		answer.Address = journal.UserAddress(order.UserID)
	}
	if answer.Address == "" {
		return Outcome{Refusal: order.Refusal}, err
	}
	return Outcome{order.Refusal, &answer}, err
}

func (a attempt) write(ctx context.Context, o game.StorageObject) (Outcome, error) {
	if o.UserID != "" {
		if user, err := a.user(ctx, o.UserID); user == nil {
			return Outcome{Refusal: noAccount}, err
		}
	}
	object := &runtime.StorageWrite{Collection: o.Collection, Key: o.Key, UserID: o.UserID, Value: o.Value, PermissionRead: runtime.STORAGE_PERMISSION_OWNER_READ}
	if o.Public {
		object.PermissionRead = runtime.STORAGE_PERMISSION_PUBLIC_READ
	}
	_, err := a.once(ctx, []*runtime.StorageWrite{object})
	return Outcome{}, err
}

func (a attempt) notify(ctx context.Context, n game.Notification) (Outcome, error) {
	if user, err := a.user(ctx, n.UserID); user == nil {
		return Outcome{Refusal: noAccount}, err
	}
	content := map[string]any{}
	decoder := json.NewDecoder(strings.NewReader(n.Content))
	if decoder.UseNumber(); n.Content != "" {
		if err := decoder.Decode(&content); err != nil {
			return Outcome{}, err
		}
	}
	return Outcome{}, a.nk.NotificationSend(ctx, n.UserID, n.Subject, content, int(max(1, n.Code)), "", true)
}

func (a attempt) score(ctx context.Context, s game.Score) (Outcome, error) {
	user, err := a.user(ctx, s.UserID)
	if user == nil {
		return Outcome{Refusal: noAccount}, err
	}
	if _, err := a.nk.LeaderboardRecordWrite(ctx, s.Leaderboard, s.UserID, user.Username, s.Score, s.Subscore, nil, nil); err != nil {
		return Outcome{}, fmt.Errorf("the leaderboard %q: %w", s.Leaderboard, err)
	}
	return Outcome{}, nil
}

// user gives nil for one who has no account. Nakama would skip such a wallet in silence.
func (a attempt) user(ctx context.Context, userID string) (*api.User, error) {
	users, err := a.nk.UsersGetId(ctx, []string{userID}, nil)
	if err != nil && strings.Contains(err.Error(), "must be a valid id") {
		return nil, nil
	} else if err != nil || len(users) == 0 {
		return nil, err
	}
	return users[0], nil
}

// once makes some changes, unless an earlier attempt has. A refusal closes the receipt too, or a later attempt could succeed after it.
func (a attempt) once(ctx context.Context, writes []*runtime.StorageWrite, wallets ...*runtime.WalletUpdate) (refusal string, _ error) {
	stored, err := a.nk.StorageRead(ctx, []*runtime.StorageRead{{Collection: journal.ReceiptCollection, Key: a.Key}})
	version := "*"
	if err == nil && len(stored) > 0 {
		var earlier receipt
		if err = json.Unmarshal([]byte(stored[0].Value), &earlier); err == nil && earlier.Attempt == "" {
			return earlier.Refusal, nil
		}
		version = stored[0].Version
	}
	if err == nil {
		version, err = a.sign(ctx, receipt{Attempt: rand.Text()}, version, nil, nil)
	}
	if err == nil {
		err = a.confirm(ctx)
	}
	if err == nil {
		_, err = a.sign(ctx, receipt{}, version, writes, wallets)
	}
	if short, isShort := errors.AsType[*runtime.WalletNegativeError](err); isShort {
		refusal = fmt.Sprintf("the wallet has %d %s, and cannot change by %d", short.Current, short.Path, short.Amount)
		_, err = a.sign(ctx, receipt{Refusal: refusal}, version, nil, nil)
	}
	return refusal, err
}

// sign replaces the receipt that has a version, in one transaction with some changes, and gives its new version.
func (a attempt) sign(ctx context.Context, r receipt, version string, writes []*runtime.StorageWrite, wallets []*runtime.WalletUpdate) (string, error) {
	signed := &runtime.StorageWrite{Collection: journal.ReceiptCollection, Key: a.Key, Value: config.Encode(r), Version: version}
	acks, _, err := a.nk.MultiUpdate(ctx, nil, append(writes, signed), nil, wallets, true)
	if err != nil {
		return "", err
	}
	return acks[0].Version, nil
}
