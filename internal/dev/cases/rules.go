// Package cases is one game in Go, TypeScript and C#, whose rules tell their players all that they hear.
package cases

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/game"
	"github.com/douki/douki/internal/dev/cases/generated"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

const (
	// Leaderboard must exist on the server.
	Leaderboard = "cases"

	kindSlime = 1
	// stranger has no account.
	stranger = "00000000-0000-4000-8000-000000000001"
)

// Rules are the game in Go.
type Rules struct{}

func note(m *game.Match, format string, values ...any) {
	must(m.World.EmitAll(&generated.Note{Text: fmt.Sprintf(format, values...)}))
}

func must(errs ...error) {
	if err := errors.Join(errs...); err != nil {
		panic(err)
	}
}

// Schema gives that of game.proto.
func (Rules) Schema() *declared.Schema { return generated.Schema }

// Start adds the slime.
func (Rules) Start(m *game.Match) {
	_, err := m.World.Add(game.Point{X: 300, Y: 100}, &generated.Slime{Health: 30})
	must(err)
}

// Admit refuses, or picks a place and a value.
func (Rules) Admit(_ context.Context, _ runtime.NakamaModule, a game.Arrival) (game.Admission, error) {
	if why := a.Tags["closed"]; why != "" {
		return game.Admission{}, game.Refusal("closed " + why)
	}
	return game.Admission{At: &game.Point{X: 150, Y: 100}, Value: cmp.Or(a.Entry, "front")}, nil
}

// Joined notes it.
func (Rules) Joined(m *game.Match, p game.Player) {
	hero, _ := m.World.Player(p.Slot)
	note(m, "joined at %d,%d by the %s with %d gold", hero.At.X, hero.At.Y, m.Seats[p.Slot].Admitted, game.PlayerState[generated.Hero](m, p.Slot).Gold)
}

// Left takes a toll from one who travels.
func (Rules) Left(m *game.Match, p game.Player) {
	if m.Seats[p.Slot].Quit {
		game.PlayerState[generated.Hero](m, p.Slot).Gold--
	}
}

// Tick rings when it is time.
func (Rules) Tick(m *game.Match) {
	if m.Tick == game.MatchState[generated.Yard](m).RingAt {
		note(m, "rang after 4 ticks")
	}
}

// Arrived notes it.
func (Rules) Arrived(m *game.Match, e game.Entity) { note(m, "arrived at %d,%d", e.At.X, e.At.Y) }

// Unreachable notes it.
func (Rules) Unreachable(m *game.Match, e game.Entity) { note(m, "stuck at x %d", e.At.X) }

// EnteredArea notes it.
func (Rules) EnteredArea(m *game.Match, _ game.Entity, area game.Object) {
	note(m, "entered %s", area.Name)
}

// LeftArea notes it.
func (Rules) LeftArea(m *game.Match, _ game.Entity, area game.Object) { note(m, "left %s", area.Name) }

// Touched picks a coin up.
func (Rules) Touched(m *game.Match, a, b game.Entity) {
	if hero := game.StateOf[generated.Hero](m, a.ID); hero != nil && game.StateOf[generated.Coin](m, b.ID) != nil {
		hero.Gold++
		must(m.World.Remove(b.ID))
		note(m, "took a coin")
	}
}

// Sight notes a slime that is there, and out of sight.
func (Rules) Sight(m *game.Match, viewer wire.Slot, other wire.EntityID, sees bool) {
	if _, isHere := m.World.Player(viewer); isHere && !sees && game.StateOf[generated.Slime](m, other) != nil {
		note(m, "lost sight of the slime")
	}
}

// AllowFire notes it.
func (Rules) AllowFire(m *game.Match, shot game.Shot) bool {
	note(m, "fired %s, missing by [%s]", shot.Data, shot.Miss)
	return true
}

// AllowShot vetoes a blank.
func (Rules) AllowShot(_ *game.Match, shot game.Shot) bool { return string(shot.Data) != "a blank" }

// Hit wounds.
func (Rules) Hit(m *game.Match, _, victim game.Entity) {
	slime := game.StateOf[generated.Slime](m, victim.ID)
	slime.Health--
	note(m, "hit, leaving %d", slime.Health)
}

// Charged notes it.
func (Rules) Charged(m *game.Match, _ game.Player, charge game.Payment) error {
	note(m, "charged %d for %s, refused: %t", charge.Amounts["gems"], charge.Note, charge.Refusal != "")
	return nil
}

// Mailed notes it.
func (Rules) Mailed(m *game.Match, to game.Player, mail game.Mail) error {
	note(m, "mail for slot %d: %s", to.Slot, mail.Data)
	return nil
}

// Refused notes it.
func (Rules) Refused(m *game.Match, _ game.Player, payment game.Payment) error {
	note(m, "could not pay for %s", payment.Note)
	return nil
}

// Returned notes it.
func (Rules) Returned(m *game.Match, _ game.Player, from game.Return) {
	note(m, "came back, %s: %s", from.Cause, from.Message)
}

// AllowEvent notes it.
func (Rules) AllowEvent(m *game.Match, _ game.Entity, data []byte) bool {
	note(m, "said %s", data)
	return false
}

// AllowState vetoes a crown.
func (Rules) AllowState(m *game.Match, _ game.Entity, state []byte) bool {
	var hero generated.Hero
	must(hero.Decode(state))
	note(m, "tried %s on", hero.Hat)
	return hero.Hat != "a crown"
}

// Command counts it among the deeds.
func (Rules) Command(m *game.Match, _ game.Player, data []byte) ([]byte, error) {
	yard := game.MatchState[generated.Yard](m)
	yard.Deeds = append(yard.Deeds, string(data))
	return []byte(strings.Join(yard.Deeds, " and ")), nil
}

// Posted notes it.
func (Rules) Posted(m *game.Match, data []byte) ([]byte, error) {
	note(m, "was posted %s", data)
	return nil, nil
}

// Expired tells the zone's heir what is left.
func (Rules) Expired(m *game.Match) {
	must(m.Send(game.Mail{Zone: m.Tags["heir"], Data: fmt.Appendf(nil, "%d slime left", len(m.World.OfKind(kindSlime)))}))
}

// Stopped has no players to tell.
func (Rules) Stopped(m *game.Match, stop game.Stop) {
	log.Printf("%s stopped: %s, resumable: %t, rolled back: %t", m.Zone, stop.Reason, stop.Resumable, stop.RolledBack)
}

// Migrate gives a gold for each plain byte, and ten for each apple.
func (Rules) Migrate(old game.Stored) (declared.Message, error) {
	if old.Plain {
		return &generated.Hero{Gold: int32(len(old.Data))}, nil
	}
	var hero generated.OldHero
	err := hero.Decode(old.Data)
	return &generated.Hero{Gold: 10 * hero.Apples}, err
}

// squeeze tells where a slime is, right after each way to put it where it does not fit.
func squeeze(w *game.World) string {
	id, err := w.Add(game.Point{X: 503, Y: 200}, new(generated.Slime))
	after := func(err error) string {
		must(err)
		e, _ := w.Entity(id)
		return fmt.Sprintf("%d,%d", e.At.X, e.At.Y)
	}
	places := []string{
		after(err), after(w.SetBody(id, game.Body{Radius: 30})),
		after(w.Move(id, game.Point{X: 518, Y: 200})), after(w.Teleport(id, game.Point{X: 5000, Y: 200})),
	}
	must(w.Remove(id))
	return strings.Join(places, "; ")
}

// Try does what a trial names.
func (Rules) Try(m *game.Match, p game.Player, trial *generated.Trial) (_ *generated.Note, err error) {
	w := m.World
	hero, _ := w.Player(p.Slot)
	slime, _ := w.Nearest(hero.ID, kindSlime)
	purse, yard, text := game.PlayerState[generated.Hero](m, p.Slot), game.MatchState[generated.Yard](m), ""
	switch trial.Name {
	case "look":
		text = fmt.Sprintf("%d gold at %d,%d; deeds [%s]; %d slime of %d at %d,%d; gate open: %t", purse.Gold, hero.At.X, hero.At.Y, strings.Join(yard.Deeds, " "),
			len(w.OfKind(kindSlime)), game.StateOf[generated.Slime](m, slime.ID).Health, slime.At.X, slime.At.Y, w.Walls().IsOpen("gate"))
	case "refuse", "throw", "meddle":
		purse.Gold, yard.Deeds = purse.Gold+5, append(yard.Deeds, trial.Name)
		_, err = w.Add(game.Point{X: 400, Y: 200}, &generated.Slime{Health: 7})
		must(err, w.Remove(slime.ID), w.Teleport(hero.ID, game.Point{X: 100, Y: 100}), w.SetDoor("gate", true),
			m.Pay(game.Payment{UserID: p.UserID, Amounts: game.Wallet{"gems": 5}}))
		if note(m, "meddled"); trial.Name == "throw" {
			panic("a secret")
		} else if trial.Name == "refuse" {
			err = game.Refusal("not today")
		}
	case "walk":
		err = w.GoTo(slime.ID, game.Point{X: 250, Y: 350}, 0)
	case "walk to a closed gate":
		must(w.SetDoor("gate", false), w.GoTo(slime.ID, game.Point{X: 800, Y: 350}, 0))
	case "cast":
		must(w.Teleport(slime.ID, game.Point{X: 300, Y: 100}))
		ray := game.Ray{From: hero.At, To: game.Point{X: 900, Y: 100}}
		wall, _ := w.Cast(ray)
		ray.Radius = func(e game.Entity) int32 { return map[bool]int32{true: 10, false: -1}[e.Kind == kindSlime] }
		body, _ := w.Cast(ray)
		text = fmt.Sprintf("wall at %d,%d; slime at %d,%d", wall.At.X, wall.At.Y, body.At.X, body.At.Y)
	case "squeeze":
		text = squeeze(w)
	case "drop a coin":
		coin, err := w.Add(hero.At, new(generated.Coin))
		must(err, w.SetBody(coin, game.Body{Radius: 10, Sensor: true}))
	case "hide":
		err = w.SetVisibility(slime.ID, p.Slot, world.Never)
	case "look back":
		must(w.KillCam(p.Slot, p.Slot, 30*time.Second), w.Clip(p.Slot, time.Second, "looked back"))
	case "wait":
		yard.RingAt = m.Tick + 4
	case "work":
		err = m.Go(func(ctx context.Context, nk runtime.NakamaModule) func() {
			lucky, err := keepAndRead(ctx, nk, p.UserID)
			return func() { must(err); note(m, "read %d", lucky) }
		})
	case "buy":
		for _, price := range []int64{6, 5} {
			must(m.Charge(game.Payment{UserID: p.UserID, Amounts: game.Wallet{"gems": price}, Note: "a hat"}))
		}
	case "mail":
		err = m.Send(game.Mail{UserID: p.UserID, Data: []byte("hello")})
	case "travel":
		err = m.Travel(p.Slot, game.Destination{Preset: m.Tags["road"], Entry: "back"})
	case "detour":
		err = m.Travel(p.Slot, game.Destination{Preset: m.Tags["detour"]})
	case "survey":
		pairs := w.Overlaps(func(e game.Entity) int32 { return w.Body(e.ID).Radius })
		text = fmt.Sprintf("in [%s] at %d,%d sees %d; slime of radius %d at %d,%d sees %d", purse.Hat, hero.At.X, hero.At.Y, len(w.View(hero.ID)),
			w.Body(slime.ID).Radius, slime.At.X, slime.At.Y, len(w.View(slime.ID)))
		for _, pair := range pairs {
			text += fmt.Sprintf("; %d over %d", pair[0].ID, pair[1].ID)
		}
	case "swell":
		must(w.SetKindBody(kindSlime, game.Body{Radius: 90, Sensor: true}), w.Move(slime.ID, game.Point{X: 250, Y: 100}))
	case "dash":
		err = w.Dash(slime.ID, 100, 0, 1)
	case "chase":
		must(w.SetSpeed(slime.ID, 400), w.Chase(slime.ID, hero.ID, 40))
	case "shout":
		must(w.Emit(hero.ID, &generated.Note{Text: "nearby"}), w.EmitAt(hero.At, &generated.Note{Text: "here"}), w.EmitTo(p.Slot, &generated.Note{Text: "to you"}))
	case "scribble":
		must(m.Write(game.StorageObject{Collection: "cases", Key: "scribble", UserID: p.UserID, Value: "{}"}), m.Notify(game.Notification{UserID: p.UserID, Subject: "scribbled", Code: 1}),
			m.Pay(game.Payment{UserID: stranger, Amounts: game.Wallet{"gems": 1}, Note: "a ghost"}))
	case "mail the zone":
		err = m.Send(game.Mail{Zone: m.Zone, Data: []byte("to all")})
	case "score":
		err = m.Score(game.Score{Leaderboard: Leaderboard, UserID: p.UserID, Score: 12, Subscore: 3})
	case "end with too many places":
		err = m.Finish(nil, []uint32{1, 2, 3, 4})
	case "win":
		err = m.Finish([]byte("won"), []uint32{2, 1})
	case "end":
		m.End([]byte("the end"))
	}
	return &generated.Note{Text: text, Slime: uint32(slime.ID)}, err
}

func keepAndRead(ctx context.Context, nk runtime.NakamaModule, user string) (int, error) {
	if _, err := nk.StorageWrite(ctx, []*runtime.StorageWrite{{Collection: "cases", Key: "luck", UserID: user, Value: `{"lucky": 7}`}}); err != nil {
		return 0, err
	}
	objects, err := nk.StorageRead(ctx, []*runtime.StorageRead{{Collection: "cases", Key: "luck", UserID: user}})
	var luck struct{ Lucky int }
	if err == nil {
		err = json.Unmarshal([]byte(objects[0].Value), &luck)
	}
	return luck.Lucky, err
}
