package udp

// newSessionEndpoint makes an end whose datagrams are only a number and a packet.
func newSessionEndpoint(r role) *endpoint {
	r.inSession = true
	e, bare := new(endpoint), direction{aead: unsealed{}}
	e.init(&r, bare, bare)
	return e
}

// unsealed stands in for a cipher inside a session, which has its own. No ticket can name it.
type unsealed struct{}

func (unsealed) NonceSize() int                              { return nonceBytes }
func (unsealed) Overhead() int                               { return 0 }
func (unsealed) Seal(dst, _, text, _ []byte) []byte          { return append(dst, text...) }
func (unsealed) Open(dst, _, text, _ []byte) ([]byte, error) { return append(dst, text...), nil }
