package match

import (
	"errors"
	"testing"

	"github.com/douki/douki/internal/config/operator"
)

func TestAURLNeedsASecretOfItsOwn(t *testing.T) {
	for secret, want := range map[string]error{"": errSharedSecret, "http key": errSharedSecret, "its own": nil} {
		settings := operator.Settings{OnEnd: "https://example.com/ended", OnEndSecret: secret}
		if _, err := new(Node).callTargets(t.Context(), settings, nakamaConfig{httpKey: "http key"}); !errors.Is(err, want) {
			t.Errorf("the secret %q gives %v", secret, err)
		}
	}
}
