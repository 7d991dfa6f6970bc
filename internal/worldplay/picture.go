package worldplay

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/douki/douki/aoi"
	"github.com/douki/douki/internal/schema"
	"github.com/douki/douki/sync/world"
	"github.com/douki/douki/wire"
)

// maxPictured bounds the entities of a Picture, which may have to pass between nodes several times a second.
const maxPictured = 4000

// Look is what an operator wants to see of a world.
type Look struct {
	// Viewer is the slot through whose eyes, or 0 for the server's.
	Viewer wire.Slot `json:"viewer,omitempty"`
	// Entity is the one whose fields are wanted, if any.
	Entity wire.EntityID `json:"entity,omitempty"`
	// Area is min x, min y, max x, max y. Nil is the whole world.
	Area *[4]int32 `json:"area,omitempty"`
}

// Picture is a world as it stands.
type Picture struct {
	Tick uint32 `json:"tick"`
	// Entities are each id, kind, slot, x, y and radius. Of more than fit, they are the players and the oldest of the rest.
	Entities [][6]int64 `json:"entities"`
	Total    int        `json:"total"`
	// Sees has the ids among them that the viewer sees.
	Sees      []wire.EntityID   `json:"sees,omitzero"`
	Kinds     map[uint32]string `json:"kinds,omitempty"`
	OpenDoors []string          `json:"open_doors,omitempty"`
	// MatchFields and Chosen hold only what the viewer may see.
	MatchFields json.RawMessage `json:"match_fields,omitempty"`
	Chosen      *Chosen         `json:"chosen,omitempty"`
}

// Chosen is one entity. It has Fields if the game declares its state, and otherwise State.
type Chosen struct {
	ID     wire.EntityID   `json:"id"`
	Kind   uint32          `json:"kind"`
	Slot   wire.Slot       `json:"slot"`
	X      int32           `json:"x"`
	Y      int32           `json:"y"`
	Z      int32           `json:"z,omitempty"`
	Yaw    uint16          `json:"yaw,omitempty"`
	Unseen bool            `json:"unseen,omitempty"`
	Fields json.RawMessage `json:"fields,omitempty"`
	State  []byte          `json:"state,omitempty"`
}

// Picture is nil without a world.
func (p *Play) Picture(look Look) *Picture {
	if p.world == nil || p.isBackstage {
		return nil
	}
	stage, declared := p.world.Stage(), p.rules.Schema()
	entities := within(stage, look.Area)
	picture := &Picture{Tick: p.world.LastTick(), Total: len(entities), Entities: [][6]int64{}}
	if len(entities) > maxPictured {
		slices.SortStableFunc(entities, func(a, b world.Entity) int { return cmp.Compare(min(b.Slot, 1), min(a.Slot, 1)) })
		entities = entities[:maxPictured]
	}
	if look.Viewer != 0 {
		picture.Sees = []wire.EntityID{}
	}
	for _, e := range entities {
		picture.Entities = append(picture.Entities, [6]int64{
			int64(e.ID), int64(e.Kind), int64(e.Slot), int64(e.At.X), int64(e.At.Y), int64(stage.Body(e.ID).Radius),
		})
		if look.Viewer != 0 && p.world.Sees(look.Viewer, e.ID) {
			picture.Sees = append(picture.Sees, e.ID)
		}
	}
	for _, door := range stage.Walls().Open() {
		picture.OpenDoors = append(picture.OpenDoors, stage.Walls().Doors()[door])
	}
	if picture.Kinds = declared.KindNames(); declared != nil && declared.Match != nil {
		picture.MatchFields = declared.Match.AppendJSON(nil, stage.Fields(0), look.partyFor(0))
	}
	if e, found := stage.Entity(look.Entity); found {
		picture.Chosen = p.choose(e, look)
	}
	return picture
}

func within(stage *world.Stage, area *[4]int32) []world.Entity {
	if area == nil {
		return stage.Entities()
	}
	width, height := int64(area[2])-int64(area[0]), int64(area[3])-int64(area[1])
	isOutside := func(e world.Entity) bool {
		return e.At.X < area[0] || e.At.Y < area[1] || e.At.X > area[2] || e.At.Y > area[3]
	}
	// Asking the grid saves copying a large world for a small part of it.
	if reach := (width+height)/2 + 1; width >= 0 && height >= 0 && reach < 1<<30 {
		centre := aoi.Point{X: area[0] + int32(width/2), Y: area[1] + int32(height/2)}
		return slices.DeleteFunc(stage.Within(centre, int32(reach)), isOutside)
	}
	return slices.DeleteFunc(stage.Entities(), isOutside)
}

func (p *Play) choose(e world.Entity, look Look) *Chosen {
	stage := p.world.Stage()
	pose := stage.Pose(e.ID)
	chosen := &Chosen{ID: e.ID, Kind: e.Kind, Slot: e.Slot, X: e.At.X, Y: e.At.Y, Z: pose.Z, Yaw: pose.Yaw}
	switch declared := p.rules.Schema(); {
	case look.Viewer != 0 && !p.world.Sees(look.Viewer, e.ID):
		chosen.Unseen = true
	case declared != nil:
		chosen.Fields = declared.Kind(e.Kind).AppendJSON(nil, stage.Fields(e.ID), look.partyFor(e.Slot))
	default:
		chosen.State = e.State
	}
	return chosen
}

func (l Look) partyFor(owner wire.Slot) schema.Party {
	switch l.Viewer {
	case 0:
		return schema.Server
	case owner:
		return schema.Owner
	}
	return schema.Everyone
}
