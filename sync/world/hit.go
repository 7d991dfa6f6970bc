package world

import (
	"math/bits"
	"time"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/wire"
)

// The values of Config.Hits that turn hits on.
const (
	hitsByServer   = "server"
	hitsByAttacker = "attacker"
	hitsByVictim   = "victim"
)

// The values of Verdict.Reason. It is empty when a hit stands.
const (
	reasonUnknown    = "unknown_entity"
	reasonSelf       = "self"
	reasonOutOfRange = "out_of_range"
	reasonMissed     = "missed"
	reasonVetoed     = "vetoed"
)

// Hit judges a player's claim at once; the Verdict follows the next tick's World. A repeat is ignored.
func (w *World) Hit(slot wire.Slot, claim *wire.Hit, arrived time.Duration) *wire.Refusal {
	p, refusal := w.actor(slot)
	switch {
	case refusal != nil:
		return refusal
	case !w.judgesHits():
		return wire.Refuse(wire.NotAllowed, "hits are off in this match; world.hits turns them on")
	case p.isResent(claim) || !p.claims.add(claim.Id):
		return nil
	}
	verdict := &wire.Verdict{Id: claim.Id, Attacker: uint32(p.ID), Victim: claim.Other}
	other := w.stage.entities[wire.EntityID(claim.Other)]
	attacker, victim := &p.entity, other
	if w.config.Hits == hitsByVictim {
		attacker, victim = victim, attacker
		verdict.Attacker, verdict.Victim = verdict.Victim, verdict.Attacker
	}
	verdict.Reason = w.objection(&p.entity, other, claim, arrived)
	if allow := w.rules.AllowHit; verdict.Reason == "" && allow != nil && !allow(attacker.Entity, victim.Entity) {
		verdict.Reason = reasonVetoed
	}
	verdict.Accepted = verdict.Reason == ""
	answer := notice{op: wire.OpVerdict, message: verdict, sender: p}
	if verdict.Accepted {
		answer.about = victim
	}
	w.stage.notices = append(w.stage.notices, answer)
	if verdict.Accepted && w.rules.Hit != nil {
		w.rules.Hit(attacker.Entity, victim.Entity)
	}
	return nil
}

// isResent tells a claim that the player's last socket made from one of a restarted game that counts from 1 again:
// only the first is about a tick from before this socket.
func (p *player) isResent(claim *wire.Hit) bool {
	return claim.Tick <= p.joinedTick && p.earlierClaims.has(claim.Id)
}

func (w *World) judgesHits() bool {
	hits := w.config.Hits
	return hits == hitsByServer || hits == hitsByAttacker || hits == hitsByVictim
}

// objection gives the reason why a claim fails, or nothing.
func (w *World) objection(sender, other *entity, claim *wire.Hit, arrived time.Duration) string {
	switch other {
	case nil:
		return reasonUnknown
	case sender:
		return reasonSelf
	}
	target := w.rewind(other, claim.Tick, arrived)
	switch {
	case !sender.At.Within(target, int64(w.config.HitRange)):
		return reasonOutOfRange
	case w.config.Hits == hitsByServer && !rayPasses(sender.At, claim.Dx, claim.Dy, target, w.config.HitRadius):
		return reasonMissed
	}
	return ""
}

// rayPasses reports whether a ray comes within radius of a target. The target must be less than
// 2³¹ from the origin, which keeps the dot and cross products within 63 bits.
func rayPasses(origin aoi.Point, dx, dy int32, target aoi.Point, radius int32) bool {
	ax, ay := int64(dx), int64(dy)
	tx, ty := int64(target.X)-int64(origin.X), int64(target.Y)-int64(origin.Y)
	switch {
	case ax == 0 && ay == 0:
		return false
	case ax*tx+ay*ty < 0:
		return origin.Within(target, int64(radius))
	}
	// The distance from the line is |cross| / |aim|. Compare squares, in 128 bits.
	cross := magnitude(ax*ty - ay*tx)
	high, low := bits.Mul64(cross, cross)
	limitHigh, limitLow := bits.Mul64(uint64(radius)*uint64(radius), uint64(ax*ax)+uint64(ay*ay))
	return high < limitHigh || high == limitHigh && low <= limitLow
}
