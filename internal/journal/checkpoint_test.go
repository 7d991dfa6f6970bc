package journal_test

import (
	"reflect"
	"testing"

	"github.com/douki/douki/internal/config"
	"github.com/douki/douki/internal/journal"
)

// fill sets every field to something other than zero, so that one which is not stored shows.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Array:
		fill(v.Index(0))
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"a": "b"}))
	case reflect.String:
		v.SetString("text")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(7).Convert(v.Type()))
	}
}

func roundTrip(t *testing.T, m config.Match) journal.Checkpoint {
	c, err := journal.DecodeCheckpoint(journal.Checkpoint{Config: journal.StoreConfig(m)}.Encode())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEverySettingIsStored(t *testing.T) {
	var m config.Match
	fill(reflect.ValueOf(&m).Elem())
	if got := roundTrip(t, m).Config.Match(); !reflect.DeepEqual(got, m) {
		t.Errorf("got %+v, want %+v", got, m)
	}
}

func FuzzDecodeCheckpoint(f *testing.F) {
	f.Add([]byte(`{"version":2,"config":{"referee":"duel","seats":[{}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := journal.DecodeCheckpoint(data); err == nil {
			if _, err := journal.DecodeCheckpoint(c.Encode()); err != nil {
				t.Error(err)
			}
		}
	})
}
