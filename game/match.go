package game

import (
	"github.com/douki/douki/aoi"
	"github.com/douki/douki/rng"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

// Match is the rules' hold on a running match. Douki fills in the fields; rules only read them.
type Match struct {
	Key      string
	Zone     string // Empty unless the match is one.
	Tags     map[string]string
	TickRate int
	// Tick counts the ticks from 1; it is 0 during Start. With a world, it is the world's tick.
	Tick uint32
	// Players are those in the match now, in slot order.
	Players []Player
	// Seats holds what each seated player brings, also while they are away. During Start it has everyone who starts.
	Seats map[wire.Slot]Seat
	// Rand draws from the match's seed, so the same seed and play give the same numbers. The
	// players know that seed: take what must stay secret from crypto/rand.
	Rand *rng.Stream
	// World is nil in a match that has only lockstep.
	World *World
	// End finishes the match with a result, which reaches the players and match.OnEnd. The first
	// call stands, and the rules hear of nothing more but Stopped: whatever they would have judged is vetoed.
	End func(result []byte)
	// Finish is End with places, by which a match is rated. Entry n is slot n's place; 1 is best, and equal places tie.
	// If they do not fit the seats it fails, and the match goes on.
	Finish func(result []byte, places []uint32) error

	// Go starts slow work, off the loop. It fails while 256 pieces are unanswered.
	Go func(work Work) error
	// Remove takes a player's seat away, once the rules' call has returned. They are shown the reason, and may join afresh.
	Remove func(slot wire.Slot, reason string) error

	// These are effects. Each is committed with the match's next save and happens after it, so never if the match goes back.
	// A command that fails takes its effects with it. An error means that the effect is malformed, or that too many wait.

	// Pay adds to a user's wallet, exactly once.
	Pay func(Payment) error
	// Charge takes from the wallet of a player whose character is here. Charged gets the answer, exactly once.
	Charge func(Payment) error
	// Write replaces an object in Nakama's storage, exactly once.
	Write func(StorageObject) error
	// Notify and Score happen at least once.
	Notify func(Notification) error
	Score  func(Score) error
	// Send has Mailed called once: in the zone when it next runs, or for the character when its player is next in a zone.
	Send func(Mail) error
	// SaveFirst holds back the reply to the command that calls it, until a durable match has saved what the command did.
	SaveFirst func()

	// The rest are for a CharacterKeeper. A character is here from before the first Joined on this server until its seat is given up or lapses.

	// Character gives a copy, or nil if it is not here.
	Character func(slot wire.Slot) []byte
	// SetCharacter replaces it with up to 64 KB. It is saved in one transaction with the zone.
	SetCharacter func(slot wire.Slot, character []byte) error
	// Travel sends a player to another zone, once the rules' call has returned. Left follows, and can still set the character.
	Travel func(slot wire.Slot, to Destination) error
}

// Player is the user who holds a slot.
type Player struct {
	Slot             wire.Slot
	UserID, Username string
}

// Seat is what a slot has besides its user.
type Seat struct {
	UserID string
	// Team and Data come from the config's seats. Pick is the player's own word.
	Team uint32
	Data string
	Pick []byte
	// Quit is set, during Left, for a player who has given the seat up, is removed, or travels.
	Quit bool
	// Admitted is the Value that Admit gave.
	Admitted any
}

// World spawns, moves, removes and finds entities, and sends to the players near them.
type World = world.Stage

// Entity is a copy of what is known about a player, a monster or a thing.
type Entity = world.Entity

// Point is a position.
type Point = aoi.Point

// Pose is an entity's height and facing.
type Pose = world.Pose

// Shot is a claim of a hit, with where both stood at its tick.
type Shot = world.Shot

// Ray is a line of fire, for World.Cast.
type Ray = world.Ray
