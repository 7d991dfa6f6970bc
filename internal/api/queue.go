package api

import (
	"context"
	"maps"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/failure"
	"github.com/douki/douki/internal/queue"
)

// unseatedLobbySec ends a lobby that could have started without some of its players, and that too few came to.
const unseatedLobbySec = 35

// enqueue is douki_queue.
func (a *API) enqueue(ctx context.Context, c Call) (queue.Answer, error) {
	var request queue.Request
	if err := c.decode(&request); err != nil {
		return queue.Answer{}, err
	}
	if c.UserID == "" {
		return queue.Answer{}, failure.New(failure.PermissionDenied, "douki_queue is for players; call it with a session")
	}
	if a.QueueClosed != nil {
		if why := a.QueueClosed(); why != nil {
			return queue.Answer{}, failure.New(failure.FailedPrecondition, "%v", why)
		}
	}
	return a.queue.Call(ctx, c.UserID, request)
}

func patchFor(preset, version string) map[string]any {
	patch := map[string]any{"preset": preset}
	if version != "" {
		patch["version"] = version
	}
	return patch
}

func (a *API) parsePatch(patch map[string]any) (config.Match, error) {
	return a.parseConfig(Call{Payload: config.Encode(patch)})
}

func (a *API) queuePreset(pool queue.Pool) (config.Match, error) {
	plain, err := a.parsePatch(patchFor(pool.Preset, ""))
	switch {
	case err != nil:
		return plain, err
	case !a.node.Settings.MayQueue(plain.Preset) && plain.Rating == "":
		return plain, failure.New(failure.PermissionDenied, "preset: %q is not in DOUKI_CLIENT_PRESETS, and has neither teams nor a rating", plain.Preset)
	case plain.Zone != "":
		return plain, failure.New(failure.InvalidArgument, "zone: there is one match of each zone, so ask douki_find for it")
	case pool.Version == "" || pool.Version == plain.Version:
		return plain, nil
	// Two accounts could always meet in a version of their own. Where a referee decides, none would judge it.
	case plain.Rating != "" && plain.Game != "":
		return plain, failure.New(failure.FailedPrecondition, "version: the preset %q is rated, and played in the version %q; update the game", plain.Preset, plain.Version)
	}
	return a.parsePatch(patchFor(pool.Preset, pool.Version))
}

// seatQueued gives fixed seats unless the match has no use for them and can start without some of its players.
func (a *API) seatQueued(ctx context.Context, pool queue.Pool, players []queue.Player) (config.Match, error) {
	plain, err := a.queuePreset(pool)
	if err != nil {
		return plain, err
	}
	group := make([]runtime.MatchmakerEntry, len(players))
	for i, p := range players {
		properties := map[string]any{"douki": pool.Preset}
		if maps.Copy(properties, p.Properties); plain.Rating != "" {
			properties["skill"] = p.Skill
		}
		group[i] = entry{player: p, properties: properties}
	}
	patch, fixed := patchFor(pool.Preset, pool.Version), plain.Rating != "" || len(players) <= plain.MinPlayers
	if !fixed && plain.Teams == 0 && a.Seats == nil && plain.LobbyTimeoutSec == 0 && !plain.WaitReady {
		patch["lobby_timeout_sec"] = unseatedLobbySec
	}
	return a.seatGroup(ctx, plain, patch, group, fixed)
}

// entry shows a player of the queue as Nakama's matchmaker would, for a SeatFunc. They have no socket.
type entry struct {
	player     queue.Player
	properties map[string]any
}

func (e entry) GetPresence() runtime.Presence     { return e }
func (e entry) GetTicket() string                 { return e.player.ID }
func (e entry) GetProperties() map[string]any     { return e.properties }
func (e entry) GetPartyId() string                { return e.player.Party }  //nolint:revive // Nakama's name.
func (e entry) GetUserId() string                 { return e.player.UserID } //nolint:revive // Nakama's name.
func (e entry) GetUsername() string               { return e.player.Username }
func (e entry) GetCreateTime() int64              { return 0 }
func (e entry) GetSessionId() string              { return "" } //nolint:revive // Nakama's name.
func (e entry) GetNodeId() string                 { return "" } //nolint:revive // Nakama's name.
func (e entry) GetHidden() bool                   { return false }
func (e entry) GetPersistence() bool              { return false }
func (e entry) GetStatus() string                 { return "" }
func (e entry) GetReason() runtime.PresenceReason { return runtime.PresenceReasonUnknown }
