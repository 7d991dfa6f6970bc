// Package bare is the least that any server must do to play L by UDP: it opens one datagram from each player in each
// turn, and seals one for each. It has no matches, streams, timers or locks, and wakes only to send a turn.
package bare

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/binary"
)

// The datagrams have the layout of Douki's: the player's id if it is theirs, a number, and then the sealed text.
const (
	idBytes, numberBytes, tagBytes = 8, 4, 16
	// These are the mean lengths of the packets of L.
	inputBytes, turnBytes = 28, 111
	// MaxDatagramBytes holds either kind.
	MaxDatagramBytes = numberBytes + turnBytes + tagBytes
)

// End is one end of one player's path.
type End struct {
	player uint64
	aead   cipher.AEAD
	sent   uint32
	// One goroutine may seal while another opens.
	sealing, opening [12]byte
}

// NewEnd derives a key that both ends know, and that guards nothing.
func NewEnd(player int) *End {
	key := sha256.Sum256(binary.BigEndian.AppendUint64(nil, uint64(player)))
	block, _ := aes.NewCipher(key[:]) // Neither fails with a key of this length.
	aead, _ := cipher.NewGCM(block)
	return &End{player: uint64(player), aead: aead}
}

var zeros [turnBytes]byte

// AppendInput adds a player's next datagram to b.
func (e *End) AppendInput(b []byte) []byte {
	return e.seal(binary.BigEndian.AppendUint64(b, e.player), len(b), inputBytes)
}

func (e *End) appendTurn(b []byte) []byte { return e.seal(b, len(b), turnBytes) }

func (e *End) seal(b []byte, start, size int) []byte {
	e.sent++
	binary.BigEndian.PutUint32(e.sealing[:], e.sent)
	b = append(b, e.sealing[:numberBytes]...)
	return e.aead.Seal(b, e.sealing[:], zeros[:size], b[start:])
}

// OpenTurn decrypts the server's datagram in place.
func (e *End) OpenTurn(datagram []byte) ([]byte, error) { return e.open(datagram, numberBytes) }

func (e *End) open(datagram []byte, body int) ([]byte, error) {
	copy(e.opening[:], datagram[body-numberBytes:body])
	return e.aead.Open(datagram[body:body], e.opening[:], datagram[body:], datagram[:body])
}
