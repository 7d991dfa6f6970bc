package failure

import (
	"errors"
	"fmt"
	"testing"
)

func TestACodeSurvivesWrapping(t *testing.T) {
	wrapped := fmt.Errorf("zone: %w", New(NotFound, "none is named %q", "town"))
	if got := *Of(wrapped); got != (Error{NotFound, `zone: none is named "town"`}) {
		t.Errorf("got %+v", got)
	}
	if !Is(errors.New("plain"), Internal) || Is(nil, Internal) {
		t.Error("only an error without a code is Internal")
	}
}
