package fixed

const (
	fnvOffset = 0x811c9dc5
	fnvPrime  = 0x01000193
)

// Checksum sums up a game's state: 32-bit FNV-1a of all that is added, with integers as four
// little-endian bytes. The zero value is ready to use.
type Checksum struct {
	hash uint32 // Kept XORed with the offset, so that zero means "nothing yet".
}

// Int adds a 32-bit integer. Convert an unsigned one: the bits are what counts.
func (c *Checksum) Int(value int32) {
	c.Bytes([]byte{byte(value), byte(value >> 8), byte(value >> 16), byte(value >> 24)})
}

// Num adds a number's count of steps.
func (c *Checksum) Num(a Num) {
	c.Int(int32(a))
}

// Vec adds X and then Y.
func (c *Checksum) Vec(v Vec) {
	c.Num(v.X)
	c.Num(v.Y)
}

// Bytes adds bytes as they are, without their length.
func (c *Checksum) Bytes(data []byte) {
	hash := c.Sum()
	for _, b := range data {
		hash = (hash ^ uint32(b)) * fnvPrime
	}
	c.hash = hash ^ fnvOffset
}

// Sum returns the checksum of what has been added so far.
func (c *Checksum) Sum() uint32 {
	return c.hash ^ fnvOffset
}
