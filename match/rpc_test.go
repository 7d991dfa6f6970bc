package match

import (
	"errors"
	"strings"
	"testing"

	"github.com/heroiclabs/nakama-common/runtime"

	"github.com/douki/douki/internal/config"
)

func FuzzLookUp(f *testing.F) {
	for _, payload := range []string{``, `{"key": " AB12 "}`, "\uFEFF{}", `{"key": 1}`, `[`, strings.Repeat(" ", maxRequestBytes+1)} {
		f.Add(payload)
	}
	f.Fuzz(func(t *testing.T, payload string) {
		key, err := new(Node).lookUp(call{payload: payload}, &keyed{})
		refusal, refused := errors.AsType[*runtime.Error](err)
		if (key == "") != (refused && refusal.Code == int(invalidArgument)) {
			t.Errorf("got the key %q and %v", key, err)
		}
	})
}

func TestAGameIsRegisteredOnceWhateverItsLetterCase(t *testing.T) {
	n, newGame := newNode(nil, nil, nil), func() Game { return nil }
	if err := WithGame(" Chess ", newGame)(n); err != nil {
		t.Fatal(err)
	}
	if err := WithGame("chess", newGame)(n); err == nil {
		t.Error("a second game took the name")
	}
	if _, err := n.host(config.Match{Game: "go"}); err == nil || !strings.Contains(err.Error(), "use one of chess") {
		t.Errorf("an unknown game gave %v", err)
	}
}
