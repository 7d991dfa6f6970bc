package delta_test

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/douki/douki/internal/delta"
)

type vector struct{ Name, Old, Delta, New string }

func vectors(t testing.TB) (all struct{ Deltas, Malformed []vector }) {
	text, err := os.ReadFile("../schema/testdata/vectors.json")
	if err = errors.Join(err, json.Unmarshal(text, &all)); err != nil || len(all.Deltas) == 0 || len(all.Malformed) == 0 {
		t.Fatal("no vectors: ", err)
	}
	return all
}

func unhex(text string) []byte {
	data, _ := hex.DecodeString(text)
	return data
}

func TestVectors(t *testing.T) {
	all := vectors(t)
	for _, v := range all.Deltas {
		if got, err := delta.Apply(unhex(v.Old), unhex(v.Delta)); err != nil || hex.EncodeToString(got) != v.New {
			t.Errorf("%+v gave %x, %v", v, got, err)
		}
	}
	for _, v := range all.Malformed {
		if got, err := delta.Apply(unhex(v.Old), unhex(v.Delta)); err == nil {
			t.Errorf("%s gave %x", v.Name, got)
		}
	}
}

func FuzzApply(f *testing.F) {
	all := vectors(f)
	for _, v := range append(all.Deltas, all.Malformed...) {
		f.Add(unhex(v.Old), unhex(v.Delta))
	}
	f.Fuzz(func(t *testing.T, old, steps []byte) {
		if got, _ := delta.Apply(old, steps); len(got) > len(old)+2*len(steps) {
			t.Fatalf("%d and %d bytes made %d", len(old), len(steps), len(got))
		}
		delta.Overlay(old, steps)
	})
}
