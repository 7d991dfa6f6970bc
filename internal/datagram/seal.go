package datagram

import (
	"bytes"
	"crypto/cipher"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/douki/douki/wire"
)

// The sizes of a ticket's id and secret.
const (
	IDBytes     = 8
	SecretBytes = 32
)

const (
	keyBytes    = 32
	numberBytes = 4
	nonceBytes  = 12
	tagBytes    = 16

	// replayWindow is how many datagrams may overtake one before it counts as lost.
	replayWindow = 64
)

// A direction is what one end's datagrams are sealed with.
type direction struct {
	aead   cipher.AEAD // Nil inside a session, which encrypts by itself.
	prefix []byte      // The ticket's id from a client, and nothing from the server.
	nonce  [nonceBytes]byte
}

func newDirection(t *wire.Ticket, fromServer bool) (direction, error) {
	if len(t.Id) != IDBytes || len(t.Secret) != SecretBytes {
		return direction{}, fmt.Errorf("the ticket's id and secret have %d and %d bytes; they must have %d and %d",
			len(t.Id), len(t.Secret), IDBytes, SecretBytes)
	}
	sender, prefix := "client", bytes.Clone(t.Id)
	if fromServer {
		sender, prefix = "server", nil
	}
	aead, err := Cipher(t.Cipher).keyed(t.Id, t.Secret, sender)
	return direction{aead: aead, prefix: prefix}, err
}

func (d *direction) nonceFor(number uint32) []byte {
	binary.BigEndian.PutUint32(d.nonce[len(d.nonce)-numberBytes:], number)
	return d.nonce[:]
}

// A sealer numbers and encrypts outgoing datagrams.
type sealer struct {
	direction
	last uint32
}

// spent reports that another datagram would reuse a nonce.
func (s *sealer) spent() bool { return s.last == math.MaxUint32 }

// seal appends the datagram that holds p to b.
func (s *sealer) seal(b []byte, p packet) []byte {
	s.last++
	start := len(b)
	b = binary.BigEndian.AppendUint32(append(b, s.prefix...), s.last)
	body := len(b)
	if b = p.appendTo(b); s.aead == nil {
		return b
	}
	return s.aead.Seal(b[:body], s.nonceFor(s.last), b[body:], b[start:body])
}

// An opener decrypts incoming datagrams, each at most once.
type opener struct {
	direction
	highest uint32
	seen    uint64 // Bit n stands for the number highest-n.
	// arrived counts those that were opened since highest was countedTo.
	arrived, countedTo uint32
}

// open decrypts a datagram in place. Only an authentic, well-formed and new one changes the opener.
func (o *opener) open(datagram []byte) (p packet, ok bool) {
	body := len(o.prefix) + numberBytes
	if len(datagram) < body || len(datagram) > MaxBytes {
		return packet{}, false
	}
	number := binary.BigEndian.Uint32(datagram[len(o.prefix):])
	if !o.isNew(number) {
		return packet{}, false
	}
	plain := datagram[body:]
	if o.aead != nil {
		var err error
		if plain, err = o.aead.Open(plain[:0], o.nonceFor(number), plain, datagram[:body]); err != nil {
			return packet{}, false
		}
	}
	if p, ok = parsePacket(plain); ok {
		o.remember(number)
	}
	return p, ok
}

func (o *opener) isNew(number uint32) bool {
	age := o.highest - number
	return number > o.highest || age < replayWindow && o.seen&(1<<age) == 0
}

func (o *opener) remember(number uint32) {
	if number > o.highest {
		o.seen <<= number - o.highest
		o.highest = number
	}
	o.seen |= 1 << (o.highest - number)
	o.arrived++
}
