package bench

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/quic-go/quic-go/http3"
	wt "github.com/quic-go/webtransport-go"

	"github.com/douki/douki/internal/udp"
	"github.com/douki/douki/wire"
)

const sessionTimeout = 10 * time.Second

// browserSession stands in for a browser, of which a machine cannot run a thousand.
type browserSession struct {
	session   *wt.Session
	transport *wt.Transport
}

func openSession(ticket *wire.Ticket) (udp.Port, error) {
	ctx, cancel := context.WithTimeout(context.Background(), sessionTimeout)
	defer cancel()
	transport := &wt.Transport{TLSClientConfig: &tls.Config{
		NextProtos:         []string{http3.NextProtoH3},
		InsecureSkipVerify: true, // The hash takes the place of a chain, as in a browser.
		VerifyConnection: func(c tls.ConnectionState) error {
			sum := sha256.Sum256(c.PeerCertificates[0].Raw)
			if !slices.ContainsFunc(ticket.CertificateHashes, func(hash []byte) bool { return bytes.Equal(hash, sum[:]) }) {
				return errors.New("the ticket does not name the certificate")
			}
			return nil
		},
	}}
	_, session, err := transport.Dial(ctx, ticket.Url, nil) //nolint:bodyclose // The body is the session.
	if err != nil {
		return nil, errors.Join(err, transport.Close())
	}
	return browserSession{session, transport}, nil
}

func (s browserSession) ReadFromUDPAddrPort(into []byte) (int, netip.AddrPort, error) {
	datagram, err := s.session.ReceiveDatagram(s.session.Context())
	return copy(into, datagram), netip.AddrPort{}, err
}

func (s browserSession) WriteToUDPAddrPort(datagram []byte, _ netip.AddrPort) (int, error) {
	return len(datagram), s.session.SendDatagram(datagram)
}

func (s browserSession) Close() error {
	return errors.Join(s.session.CloseWithError(0, ""), s.transport.Close())
}
