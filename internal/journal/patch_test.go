package journal

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestStorageAlwaysHasTheLatestWorldAndOneChangeCostsLittle(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		fresh := func(size int) (data []byte) {
			for range size {
				data = append(data, byte(random.IntN(2+int(seed)*12)))
			}
			return data
		}
		var writer worldWriter
		var saved Saved
		for step, world := 0, fresh(20_000); step < 60; step++ {
			var r Record
			r.World, r.Patch = writer.write(world)
			saved.Add(r)
			if got, err := saved.LatestWorld(); err != nil || !bytes.Equal(got, world) {
				t.Fatalf("seed %d, step %d: storage has another world: %v", seed, step, err)
			}
			if cost := len(r.World) + len(r.Patch); step == 1 && seed > 0 && cost > 100 {
				t.Errorf("seed %d: one change cost %d bytes", seed, cost)
			}
			at, most := random.IntN(len(world)), 20
			if step > 0 && random.IntN(15) == 0 {
				most = len(world)
			}
			world = slices.Concat(world[:at], fresh(1+random.IntN(most)), world[min(len(world), at+random.IntN(most)):])
		}
	}
}

func FuzzLatestWorld(f *testing.F) {
	f.Add([]byte("base"), appendStep(nil, []byte("new"), 1, 2))
	f.Fuzz(func(t *testing.T, base, patch []byte) {
		if world, _ := (Saved{World: base, Patch: patch}).LatestWorld(); len(world) > MaxWorldBytes+len(base)+len(patch) {
			t.Errorf("it has %d bytes", len(world))
		}
	})
}
