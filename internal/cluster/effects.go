package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/effects"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/outbox"
	"github.com/douki/douki/internal/store"
	"github.com/douki/douki/internal/telemetry"
)

const effectTimeout = 20 * time.Second

// courier carries the outbox's effects out, and puts how that goes in the log and the metrics.
type courier struct{ node *Node }

func (c courier) deliver(ctx context.Context, call *store.Call) (err error) {
	n := c.node
	defer telemetry.Recover(&err, n.Log)
	ctx, cancel := context.WithTimeout(ctx, effectTimeout)
	defer cancel()
	effect := journal.Letter{Key: call.Key, Target: call.Target, Payload: call.Payload}
	outcome, err := outbox.Do(ctx, n.Nakama, effect, func(ctx context.Context) error { return n.Store.Effects().Confirm(ctx, *call) })
	if call.Answer = outcome.Answer; err == nil && outcome.Refusal != "" && call.Target != journal.Charge {
		n.Metrics.Count("douki_effects_refused", 1)
		n.Log.With(telemetry.Fields{"effect": call.Key}).Warn("Nakama has refused the effect %s %.300s: %s", call.Target, call.Payload, outcome.Refusal)
	}
	return err
}

func (c courier) Called(call store.Call, err error) {
	switch n := c.node; {
	case err == nil:
		n.Metrics.Count("douki_effects", 1)
	case !errors.Is(err, store.ErrStale):
		n.Log.With(telemetry.Fields{"effect": call.Key, "failures": call.Failures + 1}).
			Error("Douki's effect %s failed, and is kept to be tried again: %v", call.Target, err)
	}
}

func (c courier) Failing(count int) { c.node.Metrics.Gauge("douki_effects_failing", count) }

func (c courier) StorageFailed(err error) { c.node.Log.Warn("Douki's storage: effects: %v", err) }

// TakeMail gives a zone what waits for it.
func (z Zones) TakeMail(ctx context.Context, wanted journal.Mailboxes) ([]journal.Letter, error) {
	return z.node.Store.Effects().TakeMail(ctx, wanted)
}

// SendMail stores server code's mail. With an id, it does nothing if mail to the same address has had that id.
func (z Zones) SendMail(ctx context.Context, id string, mail game.Mail) error {
	ctx, cancel := context.WithTimeout(ctx, StorageTimeout)
	defer cancel()
	address, err := effects.AddressOf(mail)
	if err != nil {
		return failure.New(failure.InvalidArgument, "%v", err)
	}
	if mail.UserID != "" {
		if users, err := z.node.Nakama.UsersGetId(ctx, []string{mail.UserID}, nil); err != nil {
			return z.node.StorageFailure("", err)
		} else if len(users) == 0 {
			return failure.New(failure.NotFound, "user_id: the user %s is unknown", mail.UserID)
		}
	}
	key := fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q %s", address, cmp.Or(id, rand.Text()))))
	letter := journal.Letter{Key: key, Target: journal.Mail, Address: address, Payload: []byte(config.Encode(mail))}
	if err := z.node.Store.Effects().SendMail(ctx, letter); err != nil {
		return z.node.StorageFailure("", err)
	}
	return nil
}
