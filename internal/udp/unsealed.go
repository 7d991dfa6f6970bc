package udp

import "github.com/douki/douki/internal/stream"

// newSessionEndpoint makes an end whose datagrams are only a number and a packet.
func newSessionEndpoint(r role) *endpoint {
	r.inSession = true
	bare := direction{aead: unsealed{}}
	return &endpoint{
		role:    &r,
		sealer:  sealer{direction: bare},
		opener:  opener{direction: bare},
		stallAt: never,
		Stream:  stream.New(&r.Limits),
	}
}

// unsealed stands in for a cipher inside a session, which has its own. No ticket can name it.
type unsealed struct{}

func (unsealed) NonceSize() int                              { return nonceBytes }
func (unsealed) Overhead() int                               { return 0 }
func (unsealed) Seal(dst, _, text, _ []byte) []byte          { return append(dst, text...) }
func (unsealed) Open(dst, _, text, _ []byte) ([]byte, error) { return append(dst, text...), nil }
