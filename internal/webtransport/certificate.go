package webtransport

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

const (
	// A certificate of the server's own is served for one term. It is valid for clockSlack more on either side,
	// which keeps it within the 14 days that browsers allow.
	term       = 7 * 24 * time.Hour
	clockSlack = 3 * 24 * time.Hour
	// rereadInterval is how long the operator's files are taken to be unchanged.
	rereadInterval = time.Minute
)

// certificates are what the server shows in a handshake. Changing them leaves open sessions alone.
type certificates interface {
	current(now time.Time) *tls.Certificate
	// hashes are for a ticket. With none, a browser checks the certificate as it would a website's.
	hashes(now time.Time) [][]byte
}

func newCertificates(certFile, keyFile string, now time.Time) (certificates, error) {
	if certFile == "" {
		own := new(selfSigned)
		return own, own.renew(now)
	}
	files := &fromFiles{certFile: certFile, keyFile: keyFile}
	return files, files.read(now)
}

// selfSigned keeps the next certificate ready, so that a ticket can name it and outlast a renewal.
type selfSigned struct {
	mu           sync.Mutex
	served, next *tls.Certificate
	renewAt      time.Time
}

func (s *selfSigned) current(now time.Time) *tls.Certificate { return s.at(now)[0] }

func (s *selfSigned) hashes(now time.Time) (hashes [][]byte) {
	for _, c := range s.at(now) {
		sum := sha256.Sum256(c.Certificate[0])
		hashes = append(hashes, sum[:])
	}
	return hashes
}

func (s *selfSigned) at(now time.Time) [2]*tls.Certificate {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !now.Before(s.renewAt) {
		if err := s.renew(now); err != nil {
			slog.Error("Douki cannot renew its WebTransport certificate", "error", err)
		}
	}
	return [2]*tls.Certificate{s.served, s.next}
}

func (s *selfSigned) renew(now time.Time) (err error) {
	served, start := s.next, s.renewAt
	if !now.Before(start.Add(term)) {
		start = now.Round(0) // By the wall clock, which goes on while a machine sleeps.
		if served, err = sign(start); err != nil {
			return err
		}
	}
	next, err := sign(start.Add(term))
	if err == nil {
		s.served, s.next, s.renewAt = served, next, start.Add(term)
	}
	return err
}

// sign makes the certificate for the term from start. Browsers want ECDSA, and at least one extension.
func sign(start time.Time) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Douki"},
		NotBefore:   start.Add(-clockSlack),
		NotAfter:    start.Add(term + clockSlack),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// fromFiles is the operator's certificate, which something else renews.
type fromFiles struct {
	certFile, keyFile string

	mu     sync.Mutex
	served *tls.Certificate
	readAt time.Time
}

func (*fromFiles) hashes(time.Time) [][]byte { return nil }

func (f *fromFiles) current(now time.Time) *tls.Certificate {
	f.mu.Lock()
	defer f.mu.Unlock()
	if now.Sub(f.readAt) >= rereadInterval {
		if err := f.read(now); err != nil {
			slog.Warn("Douki keeps its last WebTransport certificate", "error", err)
		}
	}
	return f.served
}

func (f *fromFiles) read(now time.Time) error {
	f.readAt = now
	c, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
	if err != nil {
		return fmt.Errorf("the certificate %s with the key %s: %w", f.certFile, f.keyFile, err)
	}
	f.served = &c
	return nil
}
