package datagram

import (
	"bytes"
	"testing"
)

func TestTheFirstKnownCipherIsChosen(t *testing.T) {
	for offered, want := range map[string]Cipher{
		"":                                     GCM,
		"rot13":                                GCM,
		"aes-256-ctr-hmac-sha256":              CTRHMAC,
		"rot13,, AES-256-CTR-HMAC-SHA256 ":     CTRHMAC,
		"aes-256-gcm, aes-256-ctr-hmac-sha256": GCM,
	} {
		if got := ChooseCipher(offered); got != want {
			t.Errorf("ChooseCipher(%q) = %q, want %q", offered, got, want)
		}
	}
}

func TestEveryCipherSealsEverySizeToTheSameLength(t *testing.T) {
	client, server := newEndpointWith(t, &clientRole, CTRHMAC), newEndpointWith(t, &serverRole, CTRHMAC)
	gcm := newTestEndpoint(t, &clientRole)
	for size := 1; size <= kcpMTU; size++ {
		content := bytes.Repeat([]byte{byte(size)}, size)
		datagram := sealed(client, kindKCP, content)
		if want := len(sealed(gcm, kindKCP, content)); len(datagram) != want {
			t.Fatalf("%d bytes became %d, want %d", size, len(datagram), want)
		}
		if p, ok := server.opener.open(datagram); !ok || !bytes.Equal(p.content, content) {
			t.Fatalf("%d bytes did not come back", size)
		}
	}
}
