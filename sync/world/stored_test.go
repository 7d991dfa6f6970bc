package world

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"github.com/douki/douki/internal/dev/states"
	"github.com/douki/douki/sync/declared"
	"github.com/douki/douki/wire"
)

// What the fixtures hold. They are what this release stores, so they never change.
const (
	storedHero  = `{"health":9,"gold":5,"swings":2,"bag":[{"name":"rope","curse":"frays"}],"kills":{"-1":3}}`
	storedSlime = `{"health":30,"loot":{"count":2}}`
	storedCave  = `{"score":4,"secret":7}`
)

func fixture(t testing.TB, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func seatedCave(t testing.TB, s *declared.Schema, characters bool) *cave {
	c := newCave(t, s, nil, func(c *Config) { c.Characters = characters })
	c.Reserve(1)
	return c
}

func TestAWorldSavedInVersion2ComesBackWhole(t *testing.T) {
	c := seatedCave(t, states.Compile(t, sampleGame), false)
	c.must(c.Load(fixture(t, "v2.save")))
	c.join(1, wire.Protobuf, true)
	c.has(0, storedCave)
	c.has(1, storedHero)
	if c.has(2, storedSlime); c.stage.entities.find(2).At != point(5, -5) {
		t.Errorf("the slime is at %v", c.stage.entities.find(2).At)
	}
}

func TestACharacterSavedInVersion1ComesBackWhole(t *testing.T) {
	c := seatedCave(t, states.Compile(t, sampleGame), true)
	c.must(c.SetCharacter(1, fixture(t, "v1.character")))
	c.join(1, wire.Protobuf, true)
	c.has(1, storedHero)
}

func FuzzDeclaredStorage(f *testing.F) {
	s := states.Compile(f, sampleGame)
	f.Add(fixture(f, "v2.save"), fixture(f, "v1.character"))
	f.Add(fixture(f, "v1.save"), []byte(characterMark))
	f.Fuzz(func(t *testing.T, save, character []byte) {
		if c := seatedCave(t, s, false); c.Load(save) == nil {
			c.join(1, wire.JSON, false)
			c.Tick(0)
			c.must(seatedCave(t, s, false).Load(c.Save()))
		}
		if c, again := seatedCave(t, s, true), seatedCave(t, s, true); c.SetCharacter(1, character) == nil {
			if err := again.SetCharacter(1, c.Character(1)); !bytes.Equal(again.Character(1), c.Character(1)) {
				t.Fatal(errors.Join(errors.New("a character changed on its way through storage"), err))
			}
		}
	})
}
