package main

import (
	"testing"

	"github.com/douki/douki/game/gametest"
	"github.com/douki/douki/wire"
)

func twoZones() (town, mine *gametest.Match, characters *gametest.Characters) {
	characters = new(gametest.Characters)
	server := gametest.Server{Presets: "presets.yml", Characters: characters}
	town, mine = server.New(newZone(), `{"preset": "town"}`), server.New(newZone(), `{"preset": "mine"}`)
	return town, mine, characters
}

func TestGoldIsCarriedToTheMine(t *testing.T) {
	town, mine, characters := twoZones()
	ann := town.Join("ann")
	ann.Command([]byte("take"))
	ann.Command([]byte("travel"))
	town.Tick(2)
	if purse, zone := characters.Of("ann"); string(purse) != `{"gold":11}` || zone != "mine" || len(gametest.Received[*wire.Travel](ann)) != 1 {
		t.Fatalf("ann has %s in %q", purse, zone)
	}
	if again := town.Join("ann"); again.Slot != 0 || gametest.Received[*wire.Travel](again)[0].Zone != "mine" {
		t.Error("the town let her in again")
	}
	ann = mine.Join("ann")
	if self, _ := mine.Game.World.Player(ann.Slot); self.At != gate {
		t.Errorf("she arrived at %v", self.At)
	}
}

func TestACrashTakesThePurseAndTheGroundBackTogether(t *testing.T) {
	town, _, characters := twoZones()
	ann := town.Join("ann")
	ann.Command([]byte("drop"))
	town.Tick(20)
	ann.Command([]byte("drop"))
	town = must(town.Resume(newZone()))
	if purse, _ := characters.Of("ann"); string(purse) != `{"gold":9}` || string(must(town.Post(nil))) != "51" {
		t.Errorf("ann has %s, and %s coins lie about", purse, must(town.Post(nil)))
	}
}

func TestANewcomerIsTurnedAwayFromTheMineAndCanStartInTheTown(t *testing.T) {
	town, mine, _ := twoZones()
	refusal := gametest.Received[*wire.Refusal](mine.Join("ann"))[0]
	if refusal.Code != wire.NotAdmitted || refusal.Message != "newcomers start in the town" || town.Join("ann").Slot != 1 {
		t.Errorf("got %v", refusal)
	}
}
