package studio

import "testing"

func TestTheInspectorsAddressHoldsNoSecret(t *testing.T) {
	for key, want := range map[string]string{
		"a secret":       "https://example.com/douki/inspector/",
		"defaulthttpkey": "https://operator:defaulthttpkey@example.com/douki/inspector/",
	} {
		if got := (Node{URL: "https://example.com/", HTTPKey: key}).Inspector(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
