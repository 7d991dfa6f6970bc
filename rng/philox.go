package rng

import "math/bits"

const (
	philoxRounds = 10
	philoxMul0   = 0xD2511F53
	philoxMul1   = 0xCD9E8D57
	philoxBump0  = 0x9E3779B9
	philoxBump1  = 0xBB67AE85
)

// Philox is Philox4x32-10: four random words that depend on a counter and a key alone.
func Philox(counter [4]uint32, key [2]uint32) [4]uint32 {
	a, b, c, d := counter[0], counter[1], counter[2], counter[3]
	k0, k1 := key[0], key[1]
	for range philoxRounds {
		high0, low0 := bits.Mul32(philoxMul0, a)
		high1, low1 := bits.Mul32(philoxMul1, c)
		a, b, c, d = high1^b^k0, low1, high0^d^k1, low0
		k0 += philoxBump0
		k1 += philoxBump1
	}
	return [4]uint32{a, b, c, d}
}
