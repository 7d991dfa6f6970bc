package prefetch

import "testing"

func TestASpanCoversWhatIsPointedToAndAnyIsSafeToFetch(t *testing.T) {
	for want, value := range map[uintptr]any{300: new([300]byte), 8: (*int64)(nil), 0: struct{}{}} {
		span := Behind(value)
		if span.Fetch(); span.size != want {
			t.Errorf("%T has %d bytes", value, span.size)
		}
	}
	Behind(nil).Fetch()
	Value[[4096]byte](nil)
}
