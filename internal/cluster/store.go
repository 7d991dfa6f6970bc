package cluster

import (
	"context"
	"time"

	"github.com/douki/douki/internal/accounts"
	"github.com/douki/douki/internal/endcall"
	"github.com/douki/douki/internal/journal"
	"github.com/douki/douki/internal/store"
)

// Store is the database as a node uses it. It is a *store.Store, which describes each method, or else the simulator's.
type Store interface {
	Exchange
	endcall.Queue
	accounts.Store

	Ladders() store.Ladders
	Tickets() store.Tickets
	Recordings() store.Recordings

	ID() string
	Beat(context.Context) error
	HasLease() bool
	HasPeers() bool
	Peers(ctx context.Context, fingerprint string) ([]store.Peer, error)
	Close()

	Create(key, matchID string, durable bool, createdAt time.Time, l store.Listener) *store.Writer
	CheckPlayer(ctx context.Context, key, userID string) (isZone bool, _ error)
	Claim(ctx context.Context, key string, askOwner func()) (store.Claim, error)
	FlushMatch(ctx context.Context, key string) error

	ZoneKey(ctx context.Context, name string) (string, error)
	AddZone(ctx context.Context, name, key string, durable bool, label string, state []byte, ownExpireSec *int) error
	DeleteZone(ctx context.Context, name string) error
	Character(ctx context.Context, userID string) (journal.Character, error)
	Settle(context.Context, journal.Character) (stay int64, _ error)
	Relocate(ctx context.Context, from string, c journal.Character) (stay int64, _ error)
	Effects() store.Effects
	Sleepers(ctx context.Context, limit int) (latest []store.Sleeper, count int, _ error)
	DueZones(ctx context.Context, expireSec map[string]int, limit int) ([]string, error)
	SampleZones(ctx context.Context, limit int) ([]journal.Saved, error)

	History(ctx context.Context, userID string, f store.Filter) ([]store.Played, error)
	Replay(ctx context.Context, key string, reader store.Reader, cursor string) (store.Page, error)
	Share(ctx context.Context, key, userID string) (token string, _ error)
	KeepEvidence(ctx context.Context, key string, e journal.Evidence) error
	Evidence(ctx context.Context, key string) ([]journal.Evidence, error)
}
