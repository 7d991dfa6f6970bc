package bench

import "testing"

// BenchmarkPlayback is Douki's side of world_encode and state_encode, for a profile.
func BenchmarkPlayback(b *testing.B) {
	for name, prepare := range map[string]func(*recording){"plain": func(*recording) {}, "declared": (*recording).addState} {
		b.Run(name, func(b *testing.B) {
			r, err := record(wPlayers)
			if err != nil {
				b.Fatal(err)
			}
			prepare(r)
			var milliseconds float64
			for b.Loop() {
				c, err := r.newPlayback().run()
				if milliseconds += c.millisecondsPerTick(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(milliseconds/float64(b.N), "ms/tick")
		})
	}
}
