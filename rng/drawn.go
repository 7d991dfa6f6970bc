package rng

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
)

// Commitment returns the SHA-256 of a match's secret. The server publishes it at the start, which
// fixes every draw without giving any away.
func Commitment(secret []byte) []byte {
	sum := sha256.Sum256(secret)
	return sum[:]
}

// Drawn returns the server's draw number index, in [0, bound). It panics if bound is 0.
func Drawn(secret []byte, index, bound uint32) uint32 {
	if bound == 0 {
		panic("rng: the bound is 0; it must be at least 1")
	}
	mac := hmac.New(sha256.New, secret)
	mac.Write(binary.BigEndian.AppendUint64(nil, uint64(index)))
	return uint32(binary.BigEndian.Uint64(mac.Sum(nil)) % uint64(bound))
}

// Draw is a number that the server says it drew. A *wire.Drawn is one.
type Draw interface {
	GetIndex() uint32
	GetBound() uint32
	GetValue() uint32
}

// Verify checks that secret is the one committed to, and that it gives each of the draws. They may
// be any part of a match's draws; whoever has them all should also see that no index is missing.
func Verify[D Draw](commitment, secret []byte, draws []D) error {
	if len(secret) == 0 {
		return errors.New("there is no secret: the server reveals it when the match has ended")
	}
	if !bytes.Equal(Commitment(secret), commitment) {
		return errors.New("the secret does not match the commitment")
	}
	for _, draw := range draws {
		index, bound, value := draw.GetIndex(), draw.GetBound(), draw.GetValue()
		if bound == 0 {
			return fmt.Errorf("draw %d has a bound of 0", index)
		}
		if want := Drawn(secret, index, bound); value != want {
			return fmt.Errorf("draw %d is %d, but the secret gives %d", index, value, want)
		}
	}
	return nil
}
