package datagram

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"
)

// A Cipher is a suite that seals datagrams, as a ticket names it. All of them give datagrams of the same size.
type Cipher string

const (
	// GCM is AES-256-GCM. It has no name, since it is what a client gets that asks for nothing else.
	GCM Cipher = ""
	// CTRHMAC is AES-256-CTR and then HMAC-SHA256, for platforms that lack GCM.
	CTRHMAC Cipher = "aes-256-ctr-hmac-sha256"
)

// ChooseCipher gives the first suite that it knows in a client's list, which commas separate, or else GCM.
func ChooseCipher(offered string) Cipher {
	for name := range strings.SplitSeq(offered, ",") {
		switch Cipher(strings.ToLower(strings.TrimSpace(name))) {
		case "aes-256-gcm":
			return GCM
		case CTRHMAC:
			return CTRHMAC
		}
	}
	return GCM
}

// keyed derives the keys of one sender, "client" or "server". No two suites or senders share a key.
func (c Cipher) keyed(id, secret []byte, sender string) (cipher.AEAD, error) {
	label, size := "douki udp 1 "+sender, keyBytes
	switch c {
	case GCM:
	case CTRHMAC:
		label, size = label+" "+string(c), 2*keyBytes
	default:
		return nil, fmt.Errorf("the ticket's cipher %.40q is unknown", c)
	}
	keys, err := hkdf.Key(sha256.New, secret, id, label, size)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(keys[:keyBytes])
	if err != nil {
		return nil, err
	}
	if c == GCM {
		return cipher.NewGCM(block)
	}
	return &ctrHMAC{block: block, mac: hmac.New(sha256.New, keys[keyBytes:])}, nil
}

var errBadTag = errors.New("datagram: the tag is wrong")

// ctrHMAC encrypts, and then authenticates the additional data and the ciphertext. That is sound for datagrams alone:
// their additional data has one length in each direction, and holds all of the nonce that varies.
type ctrHMAC struct {
	block   cipher.Block
	mac     hash.Hash
	counter [aes.BlockSize]byte
	sum     [sha256.Size]byte
}

func (*ctrHMAC) NonceSize() int { return nonceBytes }
func (*ctrHMAC) Overhead() int  { return tagBytes }

func (c *ctrHMAC) Seal(dst, nonce, plain, additional []byte) []byte {
	sealed := c.appendXOR(dst, nonce, plain)
	return append(sealed, c.tag(additional, sealed[len(dst):])...)
}

func (c *ctrHMAC) Open(dst, nonce, sealed, additional []byte) ([]byte, error) {
	size := len(sealed) - tagBytes
	if size < 0 || !hmac.Equal(sealed[size:], c.tag(additional, sealed[:size])) {
		return nil, errBadTag
	}
	return c.appendXOR(dst, nonce, sealed[:size]), nil
}

func (c *ctrHMAC) appendXOR(dst, nonce, text []byte) []byte {
	out := slices.Grow(dst, len(text))[:len(dst)+len(text)]
	copy(c.counter[:nonceBytes], nonce)
	cipher.NewCTR(c.block, c.counter[:]).XORKeyStream(out[len(dst):], text)
	return out
}

func (c *ctrHMAC) tag(additional, ciphertext []byte) []byte {
	c.mac.Reset()
	c.mac.Write(additional)
	c.mac.Write(ciphertext)
	return c.mac.Sum(c.sum[:0])[:tagBytes]
}
