package main

import (
	"testing"
	"time"

	"github.com/douki/douki/examples/gold/generated"
	"github.com/douki/douki/game"
	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
)

func twoZones() (town, mine *gametest.Match, characters *gametest.Characters) {
	characters = new(gametest.Characters)
	server := gametest.Server{Presets: "presets.yml", Characters: characters}
	town, mine = server.New(newZone(), `{"preset": "town"}`), server.New(newZone(), `{"preset": "mine"}`)
	return town, mine, characters
}

func call(t *testing.T, p *gametest.Player, command declared.Command[*generated.Empty, *generated.Empty]) {
	t.Helper()
	if _, err := gametest.Call(p, command, &generated.Empty{}); err != nil {
		t.Fatal(err)
	}
}

func TestGoldIsCarriedToTheMine(t *testing.T) {
	town, mine, characters := twoZones()
	ann := town.Join("ann")
	call(t, ann, generated.Commands.Take)
	call(t, ann, generated.Commands.Travel)
	town.Tick(2)
	if hero, zone := gametest.CharacterOf[generated.Hero](characters, "ann"); hero.Gold != 11 || zone != "mine" || len(gametest.Received[*wire.Travel](ann)) != 1 {
		t.Fatalf("ann is %+v in %q", hero, zone)
	}
	if again := town.Join("ann"); again.Slot != 0 || gametest.Received[*wire.Travel](again)[0].Zone != "mine" {
		t.Error("the town let her in again")
	}
	ann = mine.Join("ann")
	if self, _ := mine.Game.World.Player(ann.Slot); self.At != gate {
		t.Errorf("she arrived at %v", self.At)
	}
}

func TestOnlyItsOwnerSeesAPurse(t *testing.T) {
	town, _, _ := twoZones()
	ann, bob := town.Join("ann"), town.Join("bob")
	town.Tick(1)
	own, others := gametest.StateOf[generated.Hero](ann, ann.Entity), gametest.StateOf[generated.Hero](bob, ann.Entity)
	if own.Gold != firstPurse || others.Gold != 0 {
		t.Errorf("ann sees %d gold, and bob %d", own.Gold, others.Gold)
	}
}

func TestACrashTakesThePurseAndTheGroundBackTogether(t *testing.T) {
	town, _, characters := twoZones()
	ann := town.Join("ann")
	call(t, ann, generated.Commands.Drop)
	town.Tick(20)
	call(t, ann, generated.Commands.Drop)
	town, err := town.Resume(newZone())
	if err != nil {
		t.Fatal(err)
	}
	hero, _ := gametest.CharacterOf[generated.Hero](characters, "ann")
	if coins, _ := town.Post(nil); hero.Gold != 9 || string(coins) != "51" {
		t.Errorf("ann has %d gold, and %s coins lie about", hero.Gold, coins)
	}
}

func TestANewcomerIsTurnedAwayFromTheMineAndCanStartInTheTown(t *testing.T) {
	town, mine, _ := twoZones()
	refusal := gametest.Received[*wire.Refusal](mine.Join("ann"))[0]
	if refusal.Code != wire.NotAdmitted || refusal.Message != "newcomers start in the town" || town.Join("ann").Slot != 1 {
		t.Errorf("got %v", refusal)
	}
}

func goldOf(m *gametest.Match, p *gametest.Player) uint32 {
	return game.PlayerState[generated.Hero](m.Game, p.Slot).Gold
}

func TestGoldIsSoldForGemsAndBoughtBackInAnotherZone(t *testing.T) {
	town, mine, characters := twoZones()
	ann := town.Join("ann")
	call(t, ann, generated.Commands.Sell)
	if hero, _ := gametest.CharacterOf[generated.Hero](characters, "ann"); hero.Gold != 5 || characters.Wallet("ann")["gems"] != 1 {
		t.Fatalf("the sale is confirmed, with %d gold saved and the wallet %v", hero.Gold, characters.Wallet("ann"))
	}
	call(t, ann, generated.Commands.Buy)
	call(t, ann, generated.Commands.Buy)
	call(t, ann, generated.Commands.Travel)
	town.Tick(20)
	ann = mine.Join("ann")
	mine.Tick(30)
	hero := gametest.StateOf[generated.Hero](ann, ann.Entity)
	if hero.Gold != 10 || hero.News != "the wallet has 0 gems, and cannot change by -1" || characters.Wallet("ann")["gems"] != 0 {
		t.Errorf("ann is %+v, with the wallet %v", hero, characters.Wallet("ann"))
	}
}

func TestAGiftWaitsForItsPlayerAndArrivesOnceThroughACrash(t *testing.T) {
	town, _, _ := twoZones()
	if _, err := gametest.Call(town.Join("ann"), generated.Commands.Give, &generated.Gift{UserID: "bob"}); err != nil {
		t.Fatal(err)
	}
	town.Tick(20)
	for _, ticks := range []int{3, 30, 30} {
		bob := town.Join("bob")
		if town.Tick(ticks); goldOf(town, bob) != firstPurse+1 {
			t.Errorf("bob has %d gold", goldOf(town, bob))
		}
		town, _ = town.Resume(newZone())
	}
}

func TestWhatIsLeftInADungeonGoesToTheTownWhenItExpires(t *testing.T) {
	town, _, characters := twoZones()
	dungeon := gametest.Server{Presets: "presets.yml", Characters: characters}.New(newZone(), `{"preset": "dungeon", "zone": "dungeon-ann"}`)
	call(t, town.Join("ann"), generated.Commands.Delve)
	town.Tick(2)
	call(t, dungeon.Join("ann"), generated.Commands.Take)
	for _, sleep := range []time.Duration{9 * time.Minute, 10 * time.Minute} {
		dungeon.Shutdown()
		dungeon, _ = dungeon.ResumeAfter(sleep, newZone())
		if dungeon.Tick(5); dungeon.Ended() != (sleep == 10*time.Minute) {
			t.Fatalf("after %v, ended is %v", sleep, dungeon.Ended())
		}
	}
	ann := town.Join("ann")
	town.Tick(20)
	if coins, _ := town.Post(nil); string(coins) != "99" || goldOf(town, ann) != firstPurse+1 {
		t.Errorf("%s coins lie in the town, and ann has %d", coins, goldOf(town, ann))
	}
}
