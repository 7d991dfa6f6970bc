package world

import (
	"bytes"
	"math"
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
	reasonBlocked    = "blocked"
	reasonVetoed     = "vetoed"
)

// maxShotBytes bounds a Hit's data.
const maxShotBytes = 256

// Shot is a claim of a hit.
type Shot struct {
	// Miss is why the match's own checks refuse it, as in Verdict.Reason, or "" if it has passed them.
	// With "unknown_entity" the one whom the claim names is the zero Entity, and Line follows the aim for hit_range.
	Miss string
	// Tick is the one that the claim was judged at: its own, held within what the sender's delay explains.
	Tick uint32
	// Both stand where they were shown at that tick. Their state is the present one.
	Attacker, Victim         Entity
	AttackerPose, VictimPose Pose
	// Line is what was checked against the walls: from eye to eye, with the claim's sender where they are now.
	// Give it a Radius, and Cast it, to learn who stood in the way.
	Line Ray
	// The aim and the bytes are the sender's word.
	DX, DY, DZ int32
	Data       []byte
}

// Hit checks a player's claim, and puts it to the rules. A repeat is ignored.
func (w *World) Hit(slot wire.Slot, claim *wire.Hit, arrived time.Duration) *wire.Refusal {
	p, refusal := w.actor(slot)
	switch {
	case refusal != nil:
		return refusal
	case !w.config.judgesHits():
		return wire.Refuse(wire.NotAllowed, "hits are off in this match; world.hits turns them on")
	case len(claim.Data) > maxShotBytes:
		return wire.Refuse(wire.TooLarge, "%v", checkSize("hit's data", claim.Data, maxShotBytes))
	case p.isResent(claim) || !p.claims.add(claim.Id):
		return nil
	}
	verdict := &wire.Verdict{Id: claim.Id, Attacker: uint32(p.ID), Victim: claim.Other}
	other := w.stage.entities.find(wire.EntityID(claim.Other))
	attacker, victim := &p.entity, other
	if w.config.Hits == hitsByVictim {
		attacker, victim = victim, attacker
		verdict.Attacker, verdict.Victim = verdict.Victim, verdict.Attacker
	}
	tick := w.history.reachable(claim.Tick, w.links.rewindOf(p), arrived)
	open := Claim{w, verdict, p, attacker, victim}
	if verdict.Reason = w.objection(p, other, claim, tick); w.rules.JudgeShot == nil {
		open.Settle(true)
	} else if verdict.Reason == reasonUnknown {
		w.rules.JudgeShot(w.strayShot(p, claim, tick), open)
	} else {
		w.rules.JudgeShot(w.shotOf(attacker, victim, claim, tick, verdict.Reason), open)
	}
	return nil
}

// Claim is a Hit that has no Verdict yet.
type Claim struct {
	world            *World
	verdict          *wire.Verdict
	sender           *player
	attacker, victim *entity
}

// Settle takes the rules' word. The Verdict follows the next tick's World.
func (c Claim) Settle(allowed bool) {
	w, verdict := c.world, c.verdict
	if !allowed {
		verdict.Reason = reasonVetoed
	}
	verdict.Accepted = verdict.Reason == ""
	answer := notice{op: wire.OpVerdict, message: verdict, addressee: c.sender}
	if verdict.Accepted {
		answer.about, answer.attacker = c.victim, c.attacker.ID
	}
	w.stage.notices = append(w.stage.notices, answer)
	if verdict.Accepted && w.rules.Hit != nil {
		w.rules.Hit(c.attacker.Entity, c.victim.Entity)
	}
}

// isResent tells a claim that the player's last socket made from one of a restarted game that counts from 1 again:
// only the first is about a tick from before this socket.
func (p *player) isResent(claim *wire.Hit) bool {
	return claim.Tick <= p.joinedTick && p.earlierClaims.has(claim.Id)
}

func (c *Config) judgesHits() bool {
	hits := c.Hits
	return hits == hitsByServer || hits == hitsByAttacker || hits == hitsByVictim
}

// objection gives the reason why a claim fails, or nothing.
func (w *World) objection(sender *player, other *entity, claim *wire.Hit, tick uint32) string {
	switch {
	case other == &sender.entity:
		return reasonSelf
	case other == nil || w.wasHidden(other, sender, tick):
		return reasonUnknown
	}
	target := w.history.rewind(other, tick)
	rise := float64(target.pose.Z) - float64(sender.pose.Z)
	switch reach := w.config.HitRange; {
	case !sender.At.Within(target.at, int64(reach)) || rise != 0 && math.Hypot(distance(sender.At, target.at), rise) > float64(reach):
		return reasonOutOfRange
	case w.config.Hits == hitsByServer && !rayPasses(sender.At, claim.Dx, claim.Dy, target.at, w.config.HitRadius):
		return reasonMissed
	}
	if _, blocked := w.config.Walls.Cast(sender.At, target.at, w.config.eyeOf(sender.pose), w.config.eyeOf(target.pose)); blocked {
		return reasonBlocked
	}
	return ""
}

// wasHidden tells one whom the rules kept out of a view from one who was only far away.
// Where walls hide things it does not, since the reason of a Verdict would then say where someone is.
func (w *World) wasHidden(e *entity, from *player, tick uint32) bool {
	if from.view == nil || !e.everHidden && !w.config.LineOfSight || from.view.showed(e.ID, tick) {
		return false
	} else if w.config.LineOfSight {
		return true
	}
	l, _ := w.visibility.lensOf(from.Slot, w.stage.entities)
	return l.hides(e.ID) || l.shows(e, l.eye.spot.Cell(), e.spot.Cell())
}

func (c *Config) eyeOf(pose Pose) int32 {
	return int32(min(int64(pose.Z)+int64(c.EyeHeight), math.MaxInt32))
}

func (w *World) shotOf(attacker, victim *entity, claim *wire.Hit, tick uint32, miss string) Shot {
	c := &w.config
	shot := Shot{Miss: miss, Tick: tick, Attacker: attacker.Entity, Victim: victim.Entity, DX: claim.Dx, DY: claim.Dy, DZ: claim.Dz, Data: bytes.Clone(claim.Data)}
	from, to := w.history.rewind(attacker, tick), w.history.rewind(victim, tick)
	shot.Attacker.At, shot.AttackerPose, shot.Victim.At, shot.VictimPose = from.at, from.pose, to.at, to.pose
	// The line joins the places that the claim was judged by: the sender's present one, and the other's at that tick.
	judged := [2]Entity{attacker.Entity, shot.Victim}
	poses := [2]Pose{attacker.pose, to.pose}
	if c.Hits == hitsByVictim {
		judged, poses = [2]Entity{shot.Attacker, victim.Entity}, [2]Pose{from.pose, victim.pose}
	}
	shot.Line = Ray{From: judged[0].At, To: judged[1].At, FromZ: c.eyeOf(poses[0]), ToZ: c.eyeOf(poses[1]), Tick: tick}
	return shot
}

// strayShot is a claim on nobody whom its sender can see.
func (w *World) strayShot(sender *player, claim *wire.Hit, tick uint32) Shot {
	c, shot := &w.config, w.shotOf(&sender.entity, &sender.entity, claim, tick, reasonUnknown)
	if c.Hits == hitsByVictim {
		shot.Attacker, shot.AttackerPose = Entity{}, Pose{}
	} else {
		shot.Victim, shot.VictimPose = Entity{}, Pose{}
	}
	aim := offset{float64(claim.Dx), float64(claim.Dy)}
	shot.Line.From, shot.Line.To = sender.At, aim.from(sender.At, float64(c.HitRange)/max(1, math.Sqrt(aim.dot(aim))))
	return shot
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
