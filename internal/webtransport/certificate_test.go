package webtransport

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestTheServersOwnCertificateAlwaysSuitsABrowser(t *testing.T) {
	const day = 24 * time.Hour
	now := time.Now()
	own, err := newCertificates("", "", now)
	check(t, err)
	for _, pause := range append(slices.Repeat([]time.Duration{day, term - time.Second, time.Second}, 8), 100*day, day) {
		hashes := own.hashes(now)
		if now = now.Add(pause); pause > term {
			hashes = own.hashes(now)
		}
		c, err := x509.ParseCertificate(own.current(now).Certificate[0])
		check(t, err)
		if c.NotBefore.After(now.Add(-2*day)) || c.NotAfter.Before(now.Add(2*day)) || c.NotAfter.Sub(c.NotBefore) > 14*day ||
			c.PublicKeyAlgorithm != x509.ECDSA || len(c.Extensions) == 0 {
			t.Fatalf("at %v it is %v, from %v to %v, with %d extensions", now, c.PublicKeyAlgorithm, c.NotBefore, c.NotAfter, len(c.Extensions))
		}
		if sum := sha256.Sum256(c.Raw); !slices.ContainsFunc(hashes, func(hash []byte) bool { return bytes.Equal(hash, sum[:]) }) {
			t.Fatalf("a ticket from %v earlier does not name it", pause)
		}
	}
}

func TestTheOperatorsCertificateIsReadAgain(t *testing.T) {
	now, certFile, keyFile := time.Now(), filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	issue := func() []byte {
		c, err := sign(now)
		check(t, err)
		key, err := x509.MarshalPKCS8PrivateKey(c.PrivateKey)
		check(t, err)
		check(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate[0]}), 0o600))
		check(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
		return c.Certificate[0]
	}
	if _, err := newCertificates(certFile, keyFile, now); err == nil || !strings.Contains(err.Error(), certFile) {
		t.Fatalf("missing files give %v", err)
	}
	first := issue()
	files, err := newCertificates(certFile, keyFile, now)
	check(t, err)
	want := func(what string, after time.Duration, der []byte) {
		if at := now.Add(after); !bytes.Equal(files.current(at).Certificate[0], der) || files.hashes(at) != nil {
			t.Errorf("after %v it does not serve %s, or tickets have hashes", after, what)
		}
	}
	second := issue()
	want("the first", 0, first)
	want("the second", rereadInterval, second)
	check(t, os.WriteFile(keyFile, nil, 0o600))
	want("the last good one", 2*rereadInterval, second)
}
